/** What a model opens to people with no account. */
import { Anchor, Text } from "@mantine/core";

import { pageUrl } from "../../../api/workspace";
import type { Edit, Field } from "./edit";
import { Fields, Flag, Plain } from "./fields";

export function TaskLink({ edit }: { edit: Edit }) {
  const link = edit.extensionField("UserTask", "link");
  return (
    <Fields title="Outsiders">
      <Flag
        label="Can be answered by a link"
        description="By someone with no account, who sees only the form. It can never be an approval."
        checked={!!link.value}
        onChange={(on) => link.onChange(on ? "P7D" : "")}
      />
      {!!link.value && (
        <Plain
          label="A link lasts"
          description="Such as P7D or PT12H. To send it, choose this task in a step that sends an email."
          value={link.value.trim()}
          // An empty field must not switch the link off while someone types.
          onChange={(lasts) => link.onChange(lasts || " ")}
        />
      )}
    </Fields>
  );
}

export function PublicStart({ id, field }: { id: string; field: Field }) {
  const on = field.value.trim().toLowerCase() === "true";
  const address = location.origin + pageUrl(`/public/start/${encodeURIComponent(id)}`);
  return (
    <>
      <Flag
        label="Anyone can start it, with no account"
        description="They see only the start form."
        checked={on}
        onChange={(checked) => field.onChange(checked ? "true" : "")}
      />
      {on && (
        <Text size="xs" c="dimmed" style={{ overflowWrap: "anywhere" }}>
          Once it is published, the form is at{" "}
          <Anchor href={address} target="_blank" inherit underline="always">
            {address}
          </Anchor>
        </Text>
      )}
    </>
  );
}
