/** Which values a person's task approves, and how many approvals a step needs. */
import { TagsInput, Text } from "@mantine/core";
import { use } from "react";

import type { Edit } from "./edit";
import { Expression, Fields, Flag } from "./fields";
import { Known } from "./suggestions";

type Props = { edit: Edit };

const listed = (text: string) => [...new Set(text.split(",").flatMap((each) => each.trim() || []))];

export function Approves({ edit }: Props) {
  const field = (name: string) => edit.extensionField("UserTask", name);
  const flag = (name: string) => ({
    checked: field(name).value.trim().toLowerCase() === "true",
    onChange: (on: boolean) => field(name).onChange(on ? "true" : ""),
  });
  const values = listed(field("approves").value);
  const { variables, read } = use(Known);
  const known = new Set([...variables.map(({ path }) => path), ...read]);
  known.delete("approved");

  function choose(chosen: string[]) {
    // People type a variable as they would in an expression.
    const approves = listed(chosen.map((each) => each.replace(/^\s*=/, "")).join()).join(", ");
    const rest = approves ? {} : { signed: "", selfApproval: "" };
    edit.together(() => edit.set(edit.extension("UserTask"), { approves, ...rest }));
  }

  return (
    <Fields title="Approval">
      <TagsInput
        size="xs"
        label="Values it approves"
        description="Choose or type them, such as invoice.iban. The approval lapses if one changes."
        data={[...known].filter(Boolean).sort()}
        value={values}
        isDuplicate={(value, chosen) => chosen.includes(value.trim())}
        onChange={choose}
      />
      {(values.length > 0 || flag("signed").checked) && (
        <>
          <Flag label="Confirm with a passkey" {...flag("signed")} />
          <Flag label="Allow self-approval" {...flag("selfApproval")} />
          <Text size="xs" c="dimmed">
            Without self-approval, whoever started the case or set one of these values by hand may not do this task.
          </Text>
        </>
      )}
    </Fields>
  );
}

export function ApprovalsNeeded({ edit }: Props) {
  return (
    <Fields title="Approval">
      <Expression
        label="Approvals needed"
        placeholder="0"
        description="A number of different people, or an expression such as =if amount > 200 then 1 else 0."
        {...edit.extensionField("TaskDefinition", "approvals")}
      />
    </Fields>
  );
}
