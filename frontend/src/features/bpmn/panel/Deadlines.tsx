/** By when a task or a case should be done, and the calendar that counts it. */
import { extensionOf, type Node } from "../moddle";
import type { Edit, Field } from "./edit";
import { Expression, Fields, Picker } from "./fields";

type Settings = (name: string) => Field;

function defaultCalendar(node: Node | undefined): string | undefined {
  return node && (extensionOf(node, "CaseSettings")?.calendar || defaultCalendar(node.$parent));
}

/** A timer that starts cases does not take the default, since no case exists yet. */
export function CalendarPicker({ edit, startsCase, ...field }: Field & { edit: Edit; startsCase?: boolean }) {
  const inherited = startsCase ? undefined : defaultCalendar(edit.node);
  const elapsed = "None: every hour counts";
  return (
    <Picker
      label={startsCase ? "Only on the working days of" : "Counted in the calendar"}
      kind="calendar"
      placeholder={startsCase ? "Any day" : inherited ? `The default, ${inherited}` : elapsed}
      besides={inherited ? [{ value: "none", label: elapsed }] : []}
      {...field}
    />
  );
}

function Target({ field, from }: { field: Settings; from: string }) {
  return (
    <>
      <Expression
        label="Due in"
        description={`A duration from ${from}, such as P2D or PT4H, or a date.`}
        {...field("dueIn")}
      />
      {(field("dueIn").value || field("atRiskAfter").value) && (
        <Expression label="At risk after" placeholder="Three quarters of that time" {...field("atRiskAfter")} />
      )}
    </>
  );
}

export function TaskDeadlines({ edit }: { edit: Edit }) {
  const field: Settings = (name) => edit.extensionField("UserTask", name);
  const escalates = ["escalateAfter", "escalateToGroups", "escalateToUsers"].some((name) => field(name).value);
  return (
    <Fields title="Deadline">
      <Target field={field} from="when the task opens" />
      <Expression
        label="Remind after"
        description="Once, as in P1D, or again and again, as in R3/P1D."
        {...field("remindAfter")}
      />
      <Expression label="Escalate after" {...field("escalateAfter")} />
      {escalates && (
        <>
          <Expression label="Escalate to groups" placeholder="managers" {...field("escalateToGroups")} />
          <Expression
            label="Escalate to users"
            description="They are told, and may then do the task too. If nobody is named, the operators are told."
            {...field("escalateToUsers")}
          />
        </>
      )}
      <CalendarPicker edit={edit} {...field("calendar")} />
    </Fields>
  );
}

export function CaseDeadline({ field }: { field: Settings }) {
  return (
    <Fields title="Target time" note="The calendar also counts the timers and tasks that name none.">
      <Target field={field} from="the start of the case" />
      <Picker label="Default calendar" kind="calendar" placeholder="None: every hour counts" {...field("calendar")} />
    </Fields>
  );
}
