/** The settings of user, decision and script tasks, calls, ad-hoc sub-processes, loops and mappings. */
import { extensionOf, is, labelOf, type Node } from "../moddle";
import { Approves } from "./Approvals";
import { TaskDeadlines } from "./Deadlines";
import type { Edit } from "./edit";
import { Choice, Expression, Fields, Flag, Pairs, Picker, Plain } from "./fields";
import { readNotBy, writeNotBy } from "./notBy";
import { TaskLink } from "./Outsiders";
import { Review } from "./Review";

type Props = { edit: Edit };

export function People({ edit }: Props) {
  const field = (name: string) => edit.extensionField("UserTask", name);
  const notBy = field("notBy");
  const others = edit.otherUserTasks();
  const choices = [
    { id: "starter", label: "Whoever started the case" },
    ...others.map((node) => ({ id: node.id, label: `Whoever did “${labelOf(node as Node)}”` })),
  ];
  const { ticked, rest } = readNotBy(
    notBy.value,
    choices.map(({ id }) => id),
  );
  return (
    <>
      <Fields title="In the inbox">
        <Expression
          label="Title"
          placeholder="Approve ${supplier}, ${amount}"
          description="With none, the inbox shows the task's name."
          {...field("title")}
        />
      </Fields>
      <Fields title="People">
        <Expression label="Candidate groups" placeholder="finance, legal" {...field("candidateGroups")} />
        <Expression label="Candidate users" {...field("candidateUsers")} />
        <Expression label="Assignee" {...field("assignee")} />
        <Picker label="Form" kind="form" {...field("form")} />
        <Expression label="Priority" placeholder="50" description="From 0 to 100." {...field("priority")} />
        <Flag
          label="Its yes overrules an earlier no"
          checked={field("overrules").value === "true"}
          onChange={(on) => field("overrules").onChange(on ? "true" : "")}
        />
        <Flag
          label="Must be completed one by one"
          checked={field("oneByOne").value.trim().toLowerCase() === "true"}
          onChange={(on) => field("oneByOne").onChange(on ? "true" : "")}
        />
      </Fields>
      <TaskDeadlines edit={edit} />
      <Approves edit={edit} />
      <TaskLink edit={edit} />
      <Review edit={edit} />
      <Fields title="Not by">
        {choices.map(({ id, label }) => (
          <Flag
            key={id}
            label={label}
            checked={ticked.includes(id)}
            onChange={(on) =>
              notBy.onChange(writeNotBy(on ? [...ticked, id] : ticked.filter((each) => each !== id), rest))
            }
          />
        ))}
        <Expression
          label="Whoever this names"
          placeholder="=requester"
          description="An expression that gives a user name or a list of them."
          value={rest}
          onChange={(text) => notBy.onChange(writeNotBy(ticked, text))}
        />
      </Fields>
    </>
  );
}

export function Decision({ edit }: Props) {
  return (
    <Fields title="Decision">
      <Picker label="Decision" kind="decision" required {...edit.extensionField("CalledDecision", "ref")} />
      <Plain label="Result variable" {...edit.extensionField("CalledDecision", "resultVariable")} />
    </Fields>
  );
}

export function Script({ edit }: Props) {
  const { node } = edit;
  return (
    <Fields title="Script" note="For Python or jq, choose it under Work instead.">
      <Expression
        label="FEEL expression"
        mode="feel"
        value={node.script ?? ""}
        onChange={(script) => edit.set(node, { script, scriptFormat: script && "feel" })}
        {...edit.vendorField(node, "script")}
      />
      <Plain label="Result variable" {...edit.field(node, "kirto:resultVariable")} />
    </Fields>
  );
}

export function Call({ edit }: Props) {
  const { node } = edit;
  const process = edit.vendorField(node, "process");
  const called = edit.field(node, "kirto:caseRef");
  const all = (name: string) => {
    const field = edit.extensionField("IoMapping", name);
    // Where Camunda 8 has this setting, leaving it out means true.
    const off = edit.vendorField(node, `IoMapping.${name}`) ? "false" : "";
    return { checked: field.value === "true", onChange: (on: boolean) => field.onChange(on ? "true" : off) };
  };
  return (
    <Fields title="Calls">
      <Picker
        label="Process"
        kind="process"
        value={node.calledElement ?? ""}
        onChange={(key) => edit.set(node, { calledElement: key, "kirto:caseRef": "" })}
        {...process}
      />
      <Picker
        label="Or a CMMN case"
        kind="case"
        value={called.value}
        onChange={(key) => edit.together(() => [edit.set(node, { calledElement: "" }), called.onChange(key)])}
      />
      {/^=|[$#]\{/.test(called.value || process?.value || node.calledElement) && (
        <Plain
          label="It may choose"
          description="Ids, separated by commas."
          required
          {...edit.field(node, "kirto:candidates")}
        />
      )}
      <Flag label="Pass all variables in" {...all("allIn")} />
      <Flag label="Take all variables back" {...all("allOut")} />
    </Fields>
  );
}

export function AdHoc({ edit }: Props) {
  const { node } = edit;
  return (
    <Fields title="Ad hoc">
      <Flag
        label="One activity at a time"
        checked={node.ordering === "Sequential"}
        onChange={(on) => edit.set(node, { ordering: on ? "Sequential" : "" })}
      />
      <Expression label="Complete when" mode="condition" {...edit.expressionField(node, "completionCondition")} />
      <Flag
        label="Then cancel what is still running"
        checked={node.cancelRemainingInstances !== false}
        onChange={(on) => edit.set(node, { cancelRemainingInstances: on })}
      />
    </Fields>
  );
}

const REPETITIONS = [
  { value: "parallel", label: "For each item, side by side" },
  { value: "sequential", label: "For each item, one after another" },
  { value: "loop", label: "While a condition holds" },
];

export function Repetition({ edit }: Props) {
  const { node } = edit;
  const loop: Node | undefined = node.loopCharacteristics;
  const many = is(loop, "MultiInstanceLoopCharacteristics");
  function choose(kind: string) {
    const isSequential = kind === "sequential";
    if (many && kind && kind !== "loop") return edit.set(loop!, { isSequential });
    const created =
      kind === "loop"
        ? edit.create("bpmn:StandardLoopCharacteristics", node)
        : edit.create("bpmn:MultiInstanceLoopCharacteristics", node, { isSequential });
    edit.set(node, { loopCharacteristics: kind && created });
  }
  return (
    <Fields title="Repetition">
      <Choice
        label="Runs"
        placeholder="Once"
        value={!loop ? "" : !many ? "loop" : loop.isSequential ? "sequential" : "parallel"}
        onChange={choose}
        options={REPETITIONS}
      />
      {loop && many && (
        <>
          <Expression label="Items" placeholder="=order.lines" {...edit.field(loop, "kirto:collection")} />
          <Plain label="Each item is called" {...edit.field(loop, "kirto:elementVariable")} />
          <Expression
            label="Or a number of times"
            mode="condition"
            {...edit.expressionField(loop, "loopCardinality")}
          />
          <Expression label="Collect from each" {...edit.field(loop, "kirto:outputElement")} />
          <Plain label="Into the list" {...edit.field(loop, "kirto:outputCollection")} />
          <Expression
            label="Stop early when"
            mode="condition"
            placeholder="nrOfCompletedInstances >= 2"
            {...edit.expressionField(loop, "completionCondition")}
          />
        </>
      )}
      {loop && !many && (
        <>
          <Expression label="While" mode="condition" {...edit.expressionField(loop, "loopCondition")} />
          <Flag
            label="Test before the first run"
            checked={!!loop.testBefore}
            onChange={(testBefore) => edit.set(loop, { testBefore })}
          />
          <Plain
            label="At most"
            value={String(loop.loopMaximum ?? "")}
            onChange={(text) => edit.set(loop, { loopMaximum: Number.parseInt(text) || "" })}
          />
        </>
      )}
      <Flag
        label="Runs only to compensate"
        checked={!!node.isForCompensation}
        onChange={(isForCompensation) => edit.modeling.updateProperties(edit.element, { isForCompensation })}
      />
    </Fields>
  );
}

export function Mappings({ edit }: Props) {
  const value = (row: Node) => (
    <Expression
      aria-label="Value"
      value={row.value ?? (row.source ? `=${row.source}` : "")}
      onChange={(text) => edit.set(row, { value: text, source: "" })}
    />
  );
  const used = extensionOf(edit.node, "IoMapping");
  return (
    <Fields
      title="Variables"
      note={used ? undefined : "Inputs are set for this element alone. Outputs are set for the process when it ends."}
    >
      <Pairs edit={edit} extension="IoMapping" list="inputs" noun="input variable" second={value} />
      <Pairs edit={edit} extension="IoMapping" list="outputs" noun="output variable" second={value} />
    </Fields>
  );
}
