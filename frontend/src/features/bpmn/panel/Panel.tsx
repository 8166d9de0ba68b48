import { humanize } from "../../../ui";
import type { Problem } from "../../editing";
import { extensionOf, is, labelOf, type Node } from "../moddle";
import { AdHoc, Call, Decision, Mappings, People, Repetition, Script } from "./Activities";
import { CaseSettings } from "./CaseSettings";
import { Description, Heading, Identifier } from "./common";
import { Edit } from "./edit";
import { Interrupting, Message, Trigger } from "./Events";
import { Expression, Fields, Flag, Picker, Plain } from "./fields";
import { Foreign } from "./Foreign";
import { Work } from "./Work";

const SELECT = "Select an element to set what it does.";
const HINTS: Record<string, string> = {
  "bpmn:Process": SELECT,
  "bpmn:Collaboration": SELECT,
  "bpmn:Task": "A plain task passes straight through. Use the wrench beside it to give it a type.",
};
const ALWAYS_INTERRUPTS = /Error|Cancel|Compensate/;

function General({ edit }: { edit: Edit }) {
  const { node } = edit;
  const labelled = is(node, "FlowElement", "Participant", "Lane", "MessageFlow");
  const trigger: string | undefined = node.eventDefinitions?.[0]?.$type;
  return (
    <Fields title="General">
      {labelled && (
        <Plain
          label="Name"
          value={node.name ?? ""}
          onChange={(name) => edit.modeling.updateLabel(edit.element, name)}
        />
      )}
      {is(node, "Process") && <Plain label="Name" {...edit.field(node, "name")} />}
      <Identifier edit={edit} node={node} label="Id" />
      {node.processRef && <Identifier edit={edit} node={node.processRef} label="Process id" />}
      <Description edit={edit} />
      {(is(node, "BoundaryEvent") || (is(node, "StartEvent") && node.$parent?.triggeredByEvent)) &&
        trigger &&
        !ALWAYS_INTERRUPTS.test(trigger) && <Interrupting edit={edit} />}
    </Fields>
  );
}

function Flow({ edit, title = "Condition" }: { edit: Edit; title?: string }) {
  const { node } = edit;
  if (!is(node.sourceRef, "ExclusiveGateway", "InclusiveGateway", "Activity")) return null;
  const otherwise = node.sourceRef.default === node;
  const makeDefault = (on: boolean) =>
    edit.together(() => {
      if (on) edit.set(node, { conditionExpression: "" });
      edit.modeling.updateProperties(edit.element.source, { default: on ? node : undefined });
    });
  return (
    <Fields title={title}>
      {!otherwise && (
        <Expression
          label="Taken when"
          mode="condition"
          placeholder="amount > 100"
          {...edit.expressionField(node, "conditionExpression")}
        />
      )}
      <Flag label="Taken when no other flow is" checked={otherwise} onChange={makeDefault} />
    </Fields>
  );
}

/** A gateway's conditions sit on its flows, where a newcomer would not look for them. */
function WaysOut({ edit }: { edit: Edit }) {
  const flows = edit.element.outgoing.filter((flow) => is(flow.businessObject, "SequenceFlow"));
  if (flows.length < 2) return null;
  return flows.map((flow) => {
    const target: Node = flow.businessObject.targetRef;
    return <Flow key={flow.id} edit={new Edit(edit.viewer, flow as never)} title={`To ${labelOf(target)}`} />;
  });
}

export function Panel({ edit, problems }: { edit: Edit; problems: Problem[] }) {
  const { node } = edit;
  const work = extensionOf(node, "TaskDefinition");
  const title = work?.type === "agent:run" ? "Agent task" : humanize(node.$type.replace(/^bpmn:/, ""));
  const startForm = node.get("kirto:form") ? edit.field(node, "kirto:form") : edit.extensionField("UserTask", "form");
  return (
    <>
      <Heading edit={edit} title={title} hint={HINTS[node.$type]} problems={problems} />
      <General edit={edit} />
      {is(node, "SequenceFlow") && <Flow edit={edit} />}
      {is(node, "ExclusiveGateway", "InclusiveGateway") && <WaysOut edit={edit} />}
      {is(node, "UserTask") && <People edit={edit} />}
      {is(node, "BusinessRuleTask") && !work && <Decision edit={edit} />}
      {is(node, "ScriptTask") && !work && <Script edit={edit} />}
      {is(node, "ReceiveTask", "SendTask") && !work && <Message edit={edit} definition={node} />}
      {(work || edit.vendorField(node, "topic") || is(node, "ServiceTask", "SendTask", "ScriptTask")) && (
        <Work edit={edit} />
      )}
      {is(node, "CallActivity") && <Call edit={edit} />}
      {(is(node, "Process") || node.processRef) && <CaseSettings edit={edit} node={node.processRef ?? node} />}
      {is(node, "AdHocSubProcess") && <AdHoc edit={edit} />}
      {is(node, "StartEvent") && is(node.$parent, "Process") && !node.eventDefinitions?.length && (
        <Fields title="Start">
          <Picker label="Form" kind="form" {...startForm} />
        </Fields>
      )}
      {(node.eventDefinitions as Node[] | undefined)?.map((definition, index) => (
        <Trigger key={index} edit={edit} definition={definition} />
      ))}
      {is(node, "Activity") && !node.triggeredByEvent && <Repetition edit={edit} />}
      {is(node, "Activity", "Event") && <Mappings edit={edit} />}
      <Foreign edit={edit} also={[node.processRef]} />
    </>
  );
}
