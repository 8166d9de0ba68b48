import type { Node } from "../moddle";
import { CaseDeadline } from "./Deadlines";
import { CaseFields } from "./CaseFields";
import type { Edit } from "./edit";
import { Choice, Expression, Fields, Flag, Plain } from "./fields";
import { PublicStart } from "./Outsiders";

/** The settings of a whole process or case. */
export function CaseSettings({ edit, node }: { edit: Edit; node: Node }) {
  const field = (name: string) => edit.on(node).extensionField("CaseSettings", name);
  const participants = field("participants");
  return (
    <>
      <Fields title="Data from outside">
        <Plain
          label="Inputs"
          placeholder="amount: number, iban: string"
          description="The variables that a starter, a message or a worker brings, besides those of forms. Once they are listed, any other unknown name is an error, and a start with a value of another type is refused."
          {...field("inputs")}
        />
      </Fields>
      <CaseFields edit={edit.on(node)} />
      <Fields title="Business key">
        <Expression
          label="Key"
          placeholder="=invoiceNo"
          description="Made of the start variables, when the starter gives no business key."
          {...field("key")}
        />
        <Choice
          label="A second start with the same key"
          placeholder="Is allowed"
          options={[
            { value: "running", label: "Is refused while the first case runs" },
            { value: "always", label: "Is always refused" },
          ]}
          {...field("unique")}
        />
      </Fields>
      <CaseDeadline field={field} />
      <Fields title="Access">
        <Plain
          label="Startable by"
          placeholder="Any participant"
          description="The groups whose participants may start it, with commas between them. Modelers and operators always may."
          {...field("startableBy")}
        />
        <PublicStart id={node.id} field={field("public")} />
        <Flag
          label="Participants see only their tasks"
          description="They get what their forms show, and the starter gets the status. Neither sees the record."
          checked={participants.value === "tasks"}
          onChange={(on) => participants.onChange(on ? "tasks" : "")}
        />
        <Plain
          label="Fields in notices"
          placeholder="None"
          description="The names of the fields whose values may go out by mail, Slack or Teams, with commas between them."
          {...field("inNotices")}
        />
      </Fields>
    </>
  );
}
