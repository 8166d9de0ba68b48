import { Alert, Code, Text, Textarea, TextInput } from "@mantine/core";
import { useState } from "react";

import { humanize } from "../../../ui";
import type { Problem } from "../../models/editor";
import classes from "../Editor.module.css";
import { extensionOf, is, type Node } from "../moddle";
import { AdHoc, Call, Decision, Mappings, People, Repetition, Script } from "./Activities";
import type { Edit } from "./edit";
import { Interrupting, Message, Trigger } from "./Events";
import { Expression, Fields, Flag, Names, Picker, Plain } from "./fields";
import { Work } from "./Work";

const ID = /^[\p{L}_][\p{L}\d_.-]*$/u;
const ALWAYS_INTERRUPTS = /Error|Cancel|Compensate/;

function Identifier({ edit, node, label }: { edit: Edit; node: Node; label: string }) {
  const [typed, setTyped] = useState<string>();
  const text = typed ?? node.id;
  const taken =
    text !== node.id &&
    (edit.nodes().some((each) => each.id === text) ||
      edit.definitions.rootElements.some((each: Node) => each.id === text));
  const error = taken
    ? "Another element has this id."
    : !ID.test(text) && "Use letters, digits, _ and -, and begin with a letter.";
  function commit() {
    if (error || text === node.id) return;
    if (node === edit.node) edit.modeling.updateProperties(edit.element, { id: text });
    else edit.set(node, { id: text });
    setTyped(undefined);
  }
  return (
    <TextInput
      size="xs"
      label={label}
      value={text}
      error={error}
      onChange={(event) => setTyped(event.currentTarget.value)}
      onBlur={commit}
      onKeyDown={(event) => event.key === "Enter" && commit()}
    />
  );
}

function General({ edit }: { edit: Edit }) {
  const { node } = edit;
  const labelled = is(node, "FlowElement", "Participant", "Lane", "MessageFlow");
  const describe = (text: string) =>
    edit.set(node, { documentation: text ? [edit.create("bpmn:Documentation", node, { text })] : [] });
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
      <Textarea
        size="xs"
        label="Description"
        autosize
        maxRows={6}
        value={node.documentation?.[0]?.text ?? ""}
        onChange={(event) => describe(event.currentTarget.value)}
      />
      {(is(node, "BoundaryEvent") || (is(node, "StartEvent") && node.$parent?.triggeredByEvent)) &&
        trigger &&
        !ALWAYS_INTERRUPTS.test(trigger) && <Interrupting edit={edit} />}
    </Fields>
  );
}

function Flow({ edit }: { edit: Edit }) {
  const { node } = edit;
  if (!is(node.sourceRef, "ExclusiveGateway", "InclusiveGateway", "Activity")) return null;
  const otherwise = node.sourceRef.default === node;
  const makeDefault = (on: boolean) =>
    edit.together(() => {
      if (on) edit.set(node, { conditionExpression: "" });
      edit.modeling.updateProperties(edit.element.source, { default: on ? node : undefined });
    });
  return (
    <Fields title="Condition">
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

/** Settings that another tool wrote. They are saved unchanged, and the engine honours those it knows. */
function Foreign({ node }: { node: Node }) {
  const attributes = Object.entries(node.$attrs ?? {}).filter(([name]) => /^(?!xmlns|xsi)\w+:/.test(name));
  const elements = ((node.extensionElements?.values ?? []) as Node[])
    .map((each) => each.$type)
    .filter((type) => !type.startsWith("kirto:"));
  if (!attributes.length && !elements.length) return null;
  return (
    <Fields
      title="From another tool"
      note="Kept as they are. A Kirto setting above takes the place of one with the same meaning."
    >
      <Code block style={{ whiteSpace: "pre-wrap" }}>
        {[...attributes.map(([name, value]) => `${name}: ${String(value)}`), ...new Set(elements)].join("\n")}
      </Code>
    </Fields>
  );
}

function variablesIn(edit: Edit): string[] {
  const names = edit
    .nodes()
    .flatMap((node) => [
      ...["TaskDefinition", "IoMapping"]
        .flatMap((type) => extensionOf(node, type)?.get("outputs") ?? [])
        .map((output: Node) => output.name),
      extensionOf(node, "CalledDecision")?.resultVariable,
      node.loopCharacteristics?.get("kirto:elementVariable"),
    ]);
  return [...new Set<string>(names.filter(Boolean))];
}

export function Panel({ edit, problems }: { edit: Edit; problems: Problem[] }) {
  const { node } = edit;
  const work = extensionOf(node, "TaskDefinition");
  const startForm = node.get("kirto:form") ? edit.field(node, "kirto:form") : edit.extensionField("UserTask", "form");
  return (
    <Names value={variablesIn(edit)}>
      <div className={classes.group}>
        <Text fw={600}>{work?.type === "agent:run" ? "Agent task" : humanize(node.$type.replace(/^bpmn:/, ""))}</Text>
        {is(node, "Process", "Collaboration") && (
          <Text size="xs" c="dimmed">
            Select an element to set what it does.
          </Text>
        )}
        {node.$type === "bpmn:Task" && (
          <Text size="xs" c="dimmed">
            A plain task passes straight through. Use the wrench beside it to give it a type.
          </Text>
        )}
        {problems.map(({ severity, message }, index) => (
          <Alert key={index} mt="xs" p="xs" color={severity === "error" ? "red" : "yellow"} role="status">
            {message}
          </Alert>
        ))}
      </div>
      <General edit={edit} />
      {is(node, "SequenceFlow") && <Flow edit={edit} />}
      {is(node, "UserTask") && <People edit={edit} />}
      {is(node, "BusinessRuleTask") && !work && <Decision edit={edit} />}
      {is(node, "ScriptTask") && !work && <Script edit={edit} />}
      {is(node, "ReceiveTask", "SendTask") && !work && <Message edit={edit} definition={node} />}
      {(work || is(node, "ServiceTask", "SendTask", "ScriptTask")) && <Work edit={edit} />}
      {is(node, "CallActivity") && <Call edit={edit} />}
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
      <Foreign node={node} />
    </Names>
  );
}
