/** Finding a setting of Camunda's, Flowable's or Activiti's where the engine finds it. */
import type { Node } from "../moddle";

/** The properties that hold a setting, and its name among them. */
export type Written = { holder: Record<string, unknown>; key: string };

const VENDOR =
  /^http:\/\/(camunda\.org\/schema\/(zeebe\/1\.0|1\.0\/(bpmn|cmmn))|flowable\.org\/(bpmn|cmmn)|activiti\.org\/bpmn)$/;

/** For each of Kirto's settings that others have under another name: `element.attribute`, or a plain attribute. */
const OTHER_NAMES: Record<string, string[]> = {
  "UserTask.assignee": ["assignmentDefinition.assignee", "assignee"],
  "UserTask.candidateUsers": ["assignmentDefinition.candidateUsers", "candidateUsers"],
  "UserTask.candidateGroups": ["assignmentDefinition.candidateGroups", "candidateGroups"],
  "UserTask.dueIn": ["taskSchedule.dueDate", "dueDate"],
  "UserTask.priority": ["priorityDefinition.priority", "priority"],
  "UserTask.form": ["formDefinition.formId", "formRef"],
  "CalledDecision.ref": ["calledDecision.decisionId", "decisionRef"],
  "CalledDecision.resultVariable": ["calledDecision.resultVariable", "resultVariable"],
  "IoMapping.allIn": ["calledElement.propagateAllParentVariables", "inheritVariables"],
  "IoMapping.allOut": ["calledElement.propagateAllChildVariables"],
  topic: ["taskDefinition.type", "topic"],
  retries: ["taskDefinition.retries"],
  process: ["calledElement.processId"],
  script: ["script.expression"],
  "kirto:caseRef": ["caseRef", "caseDefinitionKey"],
  "kirto:collection": ["collection", "loopCharacteristics.inputCollection"],
  "kirto:elementVariable": ["elementVariable", "loopCharacteristics.inputElement"],
  "kirto:outputCollection": ["loopCharacteristics.outputCollection"],
  "kirto:outputElement": ["loopCharacteristics.outputElement"],
  "kirto:correlationKey": ["subscription.correlationKey"],
  "kirto:resultVariable": ["script.resultVariable", "resultVariable", "resultVariableName"],
  "kirto:errorCodeVariable": ["errorCodeVariable", "errorVariableName"],
  "kirto:errorMessageVariable": ["errorMessageVariable"],
};

const localName = (node: Node): string => node.$type.replace(/.*:/, "");

function namespaceOf(node: Node | undefined, prefix: string): string {
  return node ? (node.$attrs?.[`xmlns:${prefix}`] ?? namespaceOf(node.$parent, prefix)) : "";
}

/** The vendors' extension elements of these names. */
function vendorElements(node: Node | undefined, ...names: string[]): Node[] {
  const all: Node[] = node?.extensionElements?.values ?? [];
  return all.filter((each) => names.includes(localName(each)) && VENDOR.test(each.$descriptor.ns.uri ?? ""));
}

export function vendorSetting(node: Node | undefined, setting: string): Written | undefined {
  for (const place of OTHER_NAMES[setting] ?? []) {
    const [first, key] = place.split(".") as [string, string?];
    const holder = key ? vendorElements(node, first).find((each) => key in each) : node?.$attrs;
    const isIt = (name: string) => name.endsWith(`:${first}`) && VENDOR.test(namespaceOf(node, name.split(":")[0]!));
    const found = holder && (key ?? Object.keys(holder).find(isIt));
    if (found) return { holder, key: found };
  }
  // A vendor's element that lacks the setting is still the place for it.
  const [first, key] = OTHER_NAMES[setting]?.find((place) => place.includes("."))?.split(".") ?? [];
  const [holder] = first ? vendorElements(node, first) : [];
  return holder && { holder, key: key! };
}
