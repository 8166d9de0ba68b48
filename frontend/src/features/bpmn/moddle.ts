/** Kirto's extension elements and attributes, as bpmn-moddle needs them described. */

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- properties are defined by the schema, at run time
type Property = any;

export type Node = {
  $type: string;
  $parent?: Node;
  id: string;
  $instanceOf(type: string): boolean;
  get(name: string): Property;
} & Record<string, Property>;

const attributes = (names: string) => names.split(" ").map((name) => ({ name, type: "String", isAttr: true }));
const element = (name: string, properties: object[]) => ({ name, superClass: ["Element"], properties });
const mappings = [
  { name: "inputs", type: "Input", isMany: true },
  { name: "outputs", type: "Output", isMany: true },
];

export const kirto = {
  name: "Kirto",
  prefix: "kirto",
  uri: "urn:kirto:flow:1",
  xml: { tagAlias: "lowerCase" },
  types: [
    element("TaskDefinition", [...attributes("type retries approvals"), ...mappings]),
    element("IoMapping", [...attributes("allIn allOut"), ...mappings]),
    element("Input", [...attributes("name value source"), { name: "text", type: "String", isBody: true }]),
    element("Output", attributes("name value source")),
    element("CalledDecision", attributes("ref resultVariable")),
    element("UserTask", [
      ...attributes(
        "title assignee candidateUsers candidateGroups form dueIn calendar atRiskAfter remindAfter escalateAfter escalateToUsers escalateToGroups notBy priority overrules link approves signed selfApproval oneByOne reviews",
      ),
      { name: "autonomy", type: "Autonomy" },
    ]),
    element("Autonomy", attributes("segment when agreement sample")),
    element("CaseSettings", [
      ...attributes("key unique startableBy public participants inNotices inputs calendar dueIn atRiskAfter"),
      { name: "fields", type: "Field", isMany: true },
    ]),
    element("Field", attributes("name label value type currency")),
    {
      name: "Settings",
      isAbstract: true,
      extends: ["bpmn:BaseElement"],
      properties: attributes(
        "form caseRef candidates collection elementVariable outputCollection outputElement timeZone calendar correlationKey errorCodeVariable errorMessageVariable resultVariable",
      ),
    },
  ],
};

export function is(node: Node | undefined, ...types: string[]): boolean {
  return types.some((type) => node?.$instanceOf?.(`bpmn:${type}`) ?? false);
}

export function extensionOf(node: Node | undefined, type: string): Node | undefined {
  return (node?.extensionElements?.values as Node[] | undefined)?.find((each) => each.$type === `kirto:${type}`);
}

export const runsAgent = (node: Node) =>
  extensionOf(node.definitionRef ?? node, "TaskDefinition")?.type === "agent:run";

/** What a list calls an element: its name, or else its type and what comes before it. */
export function labelOf(node: Node): string {
  if (node.name) return node.name;
  if (!/_[01][\da-z]{6}$|[\da-f-]{36}$/i.test(node.id)) return node.id;
  const type = node.$type
    .replace(/^\w+:/, "")
    .replace(/\B[A-Z]/g, " $&")
    .toLowerCase();
  const before = (node.incoming as Node[] | undefined)?.find((flow) => flow.sourceRef?.name)?.sourceRef.name;
  return before ? `the ${type} after ${before}` : `an unnamed ${type}`;
}
