/** What an event waits for or throws. */
import { is, labelOf, type Node } from "../moddle";
import { CalendarPicker } from "./Deadlines";
import type { Edit, Field } from "./edit";
import { Choice, Expression, Fields, Flag, Plain } from "./fields";

type Props = { edit: Edit; definition: Node };

const TIMERS = [
  { value: "timeDuration", label: "After a while", hint: "Such as PT30M, PT4H or P2D." },
  { value: "timeDate", label: "At a date and time", hint: "Such as 2030-01-31T09:00:00Z." },
  { value: "timeCycle", label: "Repeatedly", hint: "Such as R3/PT1H, or cron: 30 2 * * *." },
];

function usersOf(edit: Edit, reference: string, declared: Node): number {
  return edit
    .nodes()
    .flatMap((node) => [node, ...(node.eventDefinitions ?? [])])
    .filter((each: Node) => each[reference] === declared).length;
}

/** Messages, signals, errors and escalations are declared once in the file. Here they go by name or code. */
function declaredField(edit: Edit, holder: Node, type: string, property: string): Field {
  const reference = `${type.toLowerCase()}Ref`;
  const current: Node | undefined = holder[reference];
  const { definitions } = edit;
  function onChange(text: string) {
    const alone = current && usersOf(edit, reference, current) === 1;
    const existing = definitions.rootElements.find((each: Node) => is(each, type) && each[property] === text);
    if (text && !existing && alone) return edit.set(current, { [property]: text });
    edit.together(() => {
      const declared = text && (existing ?? edit.create(`bpmn:${type}`, definitions, { [property]: text }));
      const kept = definitions.rootElements.filter((each: Node) => !(alone && each === current));
      edit.set(definitions, { rootElements: declared && !existing ? [...kept, declared] : kept });
      edit.set(holder, { [reference]: declared });
    });
  }
  return { value: current?.[property] ?? "", onChange };
}

export function Message({ edit, definition }: Props) {
  const holder =
    [definition, definition.messageRef].find(
      (each) => each && (each.get("kirto:correlationKey") || edit.vendorField(each, "kirto:correlationKey")),
    ) ?? edit.node;
  return (
    <Fields title="Message">
      <Plain label="Message name" {...declaredField(edit, definition, "Message", "name")} />
      <Expression
        label="Correlation key"
        description="Which case a message is for."
        placeholder="=orderId"
        {...edit.field(holder, "kirto:correlationKey")}
      />
    </Fields>
  );
}

function Timer({ edit, definition }: Props) {
  const kind = TIMERS.find(({ value }) => definition[value]) ?? TIMERS[0]!;
  const write = (type: string, body: string) =>
    edit.set(definition, {
      timeDuration: "",
      timeDate: "",
      timeCycle: "",
      [type || "timeDuration"]: edit.create("bpmn:FormalExpression", definition, { body }),
    });
  const text = definition[kind.value]?.body ?? "";
  const startsCase = is(edit.node, "StartEvent") && is(edit.node.$parent, "Process");
  return (
    <Fields title="Timer">
      <Choice
        label="Fires"
        placeholder={TIMERS[0]!.label}
        options={TIMERS.slice(1)}
        value={kind === TIMERS[0] ? "" : kind.value}
        onChange={(type) => write(type, text)}
      />
      <Expression
        label="When"
        description={kind.hint}
        required
        value={text}
        onChange={(body) => write(kind.value, body)}
      />
      {kind !== TIMERS[0] && (
        <Plain
          label="Time zone"
          placeholder="UTC"
          description="Such as Europe/Berlin."
          {...edit.field(definition, "kirto:timeZone")}
        />
      )}
      {kind.value !== "timeDate" && (
        <CalendarPicker edit={edit} startsCase={startsCase} {...edit.field(definition, "kirto:calendar")} />
      )}
    </Fields>
  );
}

export function Trigger({ edit, definition }: Props) {
  const catches = is(edit.node, "CatchEvent");
  const anyCode = catches ? "Any" : undefined;
  switch (definition.$type) {
    case "bpmn:MessageEventDefinition":
      return <Message edit={edit} definition={definition} />;
    case "bpmn:TimerEventDefinition":
      return <Timer edit={edit} definition={definition} />;
    case "bpmn:SignalEventDefinition":
      return (
        <Fields title="Signal">
          <Plain label="Signal name" required {...declaredField(edit, definition, "Signal", "name")} />
        </Fields>
      );
    case "bpmn:ErrorEventDefinition":
      return (
        <Fields title="Error">
          <Plain
            label="Error code"
            placeholder={anyCode}
            description={catches && "Such as AGENT_MAX_ITERATIONS."}
            {...declaredField(edit, definition, "Error", "errorCode")}
          />
          {catches && <Plain label="Keep the code in" {...edit.field(definition, "kirto:errorCodeVariable")} />}
          {catches && <Plain label="Keep the message in" {...edit.field(definition, "kirto:errorMessageVariable")} />}
        </Fields>
      );
    case "bpmn:EscalationEventDefinition":
      return (
        <Fields title="Escalation">
          <Plain
            label="Escalation code"
            placeholder={anyCode}
            {...declaredField(edit, definition, "Escalation", "escalationCode")}
          />
        </Fields>
      );
    case "bpmn:ConditionalEventDefinition":
      return (
        <Fields title="Condition">
          <Expression label="Fires when" mode="condition" required {...edit.expressionField(definition, "condition")} />
        </Fields>
      );
    case "bpmn:LinkEventDefinition":
      return (
        <Fields title="Link">
          <Plain label="Link name" required {...edit.field(definition, "name")} />
        </Fields>
      );
    case "bpmn:CompensateEventDefinition":
      return catches ? null : <Compensation edit={edit} definition={definition} />;
    default:
      return null;
  }
}

function Compensation({ edit, definition }: Props) {
  const activities = edit.nodes().filter((node) => is(node, "Activity") && !node.isForCompensation);
  return (
    <Fields title="Compensation">
      <Choice
        label="Undoes"
        placeholder="Everything in its scope"
        options={activities.map((node) => ({ value: node.id, label: labelOf(node) }))}
        value={definition.activityRef?.id ?? ""}
        onChange={(id) => edit.set(definition, { activityRef: activities.find((node) => node.id === id) })}
      />
      <Flag
        label="Wait until it is undone"
        checked={definition.waitForCompletion !== false}
        onChange={(waitForCompletion) => edit.set(definition, { waitForCompletion })}
      />
    </Fields>
  );
}

export function Interrupting({ edit }: { edit: Edit }) {
  const property = is(edit.node, "BoundaryEvent") ? "cancelActivity" : "isInterrupting";
  return (
    <Flag
      label="Interrupts"
      checked={edit.node[property] !== false}
      onChange={(on) => edit.modeling.updateProperties(edit.element, { [property]: on })}
    />
  );
}
