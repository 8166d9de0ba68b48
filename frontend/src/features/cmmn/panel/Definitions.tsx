/** The settings of calls, decisions, timers and case file items. */
import { Checkbox, Textarea } from "@mantine/core";

import { CalendarPicker, Choice, Expression, Fields, Flag, Picker, Plain } from "../../bpmn";
import { fileItems, is, list, nameOf, type Node } from "../model/moddle";
import type { CaseEdit } from "./edit";
import { Event, eventsOf } from "./Sentry";

type Props = { edit: CaseEdit };

/** Another tool's file may name its target through a `process` or `decision` element, or as an expression. */
function target(edit: CaseEdit, kind: string) {
  const { node, definitions } = edit;
  const reference: string = node[`${kind}RefExpression`]?.body?.trim() || node[`${kind}Ref`] || "";
  const declared = [...list(definitions, "processes"), ...list(definitions, "decisions")].find(
    (each) => each.id === reference,
  );
  return {
    value: declared?.externalRef ?? reference,
    onChange: (key: string) => edit.set(node, { [`${kind}Ref`]: key, [`${kind}RefExpression`]: "" }),
  };
}

export function Call({ edit }: Props) {
  const kind = is(edit.node, "CaseTask") ? "case" : "process";
  const called = target(edit, kind);
  const all = (name: string) => {
    const field = edit.extensionField("IoMapping", name);
    return { checked: field.value === "true", onChange: (on: boolean) => field.onChange(on ? "true" : "") };
  };
  return (
    <Fields title="Calls">
      <Picker label={kind === "case" ? "Case" : "Process"} kind={kind} required {...called} />
      {/^=|[$#]\{/.test(called.value) && (
        <Plain
          label="It may choose"
          description="Ids, separated by commas."
          required
          {...edit.field(edit.node, "kirto:candidates")}
        />
      )}
      <Flag label="Pass all variables in" {...all("allIn")} />
      <Flag label="Take all variables back" {...all("allOut")} />
    </Fields>
  );
}

export function Decision({ edit }: Props) {
  return (
    <Fields title="Decision">
      <Picker label="Decision" kind="decision" required {...target(edit, "decision")} />
      <Plain label="Result variable" {...edit.field(edit.node, "kirto:resultVariable")} />
    </Fields>
  );
}

export function Arguments({ edit }: Props) {
  const { value, onChange } = edit.field(edit.node, "kirto:inputSchema");
  return (
    <Fields title="When an agent plans it">
      <Textarea
        size="xs"
        label="Arguments it must give"
        description="A JSON Schema. The task reads them as arguments."
        placeholder={'{"properties": {"reason": {"type": "string"}}, "required": ["reason"]}'}
        styles={{ input: { fontFamily: "var(--mantine-font-family-monospace)" } }}
        spellCheck={false}
        autosize
        minRows={3}
        value={value}
        onChange={(event) => onChange(event.currentTarget.value)}
      />
    </Fields>
  );
}

export function Timer({ edit }: Props) {
  const { node } = edit;
  const sources = [...edit.items().filter((item) => item !== edit.shown), ...fileItems(edit.case?.caseFileModel)];
  function countFrom(id: string) {
    const sourceRef = sources.find((each) => each.id === id);
    const type = is(sourceRef, "CaseFileItem") ? "cmmn:CaseFileItemStartTrigger" : "cmmn:PlanItemStartTrigger";
    edit.set(node, {
      timerStart:
        sourceRef && edit.create(type, node, { sourceRef, standardEvent: Object.keys(eventsOf(sourceRef))[0] }),
    });
  }
  return (
    <Fields title="Timer">
      <Expression
        label="Occurs"
        required
        placeholder="P2D"
        description="A duration, a date, a cycle such as R3/PT1H, or cron."
        {...edit.expressionField(node, "timerExpression")}
      />
      <Plain label="Time zone" placeholder="UTC" {...edit.field(node, "kirto:timeZone")} />
      <CalendarPicker edit={edit} {...edit.field(node, "kirto:calendar")} />
      <Choice
        label="Counts from"
        placeholder="The start of its stage"
        value={node.timerStart?.sourceRef?.id ?? ""}
        onChange={countFrom}
        options={sources.map((each) => ({ value: each.id, label: nameOf(each) }))}
      />
      {node.timerStart && <Event edit={edit} part={node.timerStart} />}
    </Fields>
  );
}

export function FileItem({ edit }: Props) {
  const { node } = edit;
  const file: Node = edit.case!.caseFileModel;
  const below = [node, ...fileItems(node.children)];
  const others = fileItems(file).filter((each) => each !== node);
  const targets = list(node, "targetRefs");
  const moveInto = (id: string) =>
    edit.together(() => {
      const parent = others.find((each) => each.id === id);
      const holder = parent ? edit.child(parent, "children", "cmmn:Children") : file;
      edit.viewer
        .get<{ updateSemanticParent(node: Node, parent: Node, list: string): void }>("modeling")
        .updateSemanticParent(node, holder, "caseFileItems");
    });
  return (
    <Fields
      title="Case file"
      note="The item is the variable that has its name. Changing the variable raises the item's events."
    >
      <Flag
        label="Holds a list"
        checked={/OrMore$/.test(node.multiplicity)}
        onChange={(many) => edit.set(node, { multiplicity: many ? "ZeroOrMore" : "ZeroOrOne" })}
      />
      {others.length > 0 && (
        <>
          <Choice
            label="Is a field of"
            placeholder="Nothing"
            value={is(node.$parent, "Children") ? node.$parent!.$parent!.id : ""}
            onChange={moveInto}
            options={others
              .filter((each) => !below.includes(each))
              .map((each) => ({ value: each.id, label: nameOf(each) }))}
          />
          <Checkbox.Group
            size="xs"
            label="Refers to"
            value={targets.map((each) => each.id)}
            onChange={(ids) => edit.set(node, { targetRefs: others.filter((each) => ids.includes(each.id)) })}
          >
            {others.map((each) => (
              <Checkbox key={each.id} mt={6} size="xs" value={each.id} label={nameOf(each)} />
            ))}
          </Checkbox.Group>
        </>
      )}
    </Fields>
  );
}
