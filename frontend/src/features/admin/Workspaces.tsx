import { Anchor, Checkbox, Switch, Table, TextInput } from "@mantine/core";
import { modals } from "@mantine/modals";
import { useState } from "react";

import { api, type Page, type Schemas } from "../../api/client";
import { useAction, useGet } from "../../api/queries";
import { pageUrl } from "../../api/workspace";
import { Loaded, Section } from "../../ui";
import { AddButton, Rows, SavingForm } from "./parts";

export function Workspaces() {
  const workspaces = useGet<Page<Schemas["Workspace"]>>("people", "/workspaces");
  const change = useAction(
    ({ name, ...rule }: Partial<Schemas["Workspace"]>) => api.patch(`/workspaces/${name}`, rule),
    { refresh: ["people"], done: "Saved, and put on the administration record" },
  );
  const add = () => modals.open({ title: "Add a workspace", children: <NewWorkspace /> });
  return (
    <Section
      title="Workspaces"
      note="Each has its own people, models, cases and secrets, and sees nothing of the others."
      flush
      actions={<AddButton onClick={add}>Add a workspace</AddButton>}
    >
      <Loaded query={workspaces} rows={2}>
        {({ results }) => (
          <Rows headings={["Name", "Changes need a sign-off", "Their scenarios must pass"]}>
            {results.map(({ name, sign_off, passing_scenarios }) => (
              <Table.Tr key={name}>
                <Table.Td>
                  <Anchor href={pageUrl("/admin/users", name)} size="sm" underline="always">
                    {name}
                  </Anchor>
                </Table.Td>
                <Table.Td>
                  <Switch
                    aria-label={`Sign-off in ${name}`}
                    checked={sign_off}
                    onChange={() => change.mutate({ name, sign_off: !sign_off })}
                  />
                </Table.Td>
                <Table.Td>
                  <Switch
                    aria-label={`Passing scenarios in ${name}`}
                    disabled={!sign_off}
                    checked={passing_scenarios}
                    onChange={() => change.mutate({ name, passing_scenarios: !passing_scenarios })}
                  />
                </Table.Td>
              </Table.Tr>
            ))}
          </Rows>
        )}
      </Loaded>
    </Section>
  );
}

function NewWorkspace() {
  const [name, setName] = useState("");
  const [sign_off, setSignOff] = useState(false);
  const saving = useAction(
    () => api.post<Schemas["Workspace"]>("/workspaces", { name: name.trim().toLowerCase(), sign_off }),
    {
      quiet: true,
      onSuccess: (added) => location.assign(pageUrl("/admin/users", added.name)),
    },
  );
  return (
    <SavingForm saving={saving} action="Add the workspace">
      <TextInput
        label="Name"
        description="Letters, digits, - and _. It is in addresses and records, so it cannot be changed."
        placeholder="finance"
        required
        data-autofocus
        autoCapitalize="none"
        value={name}
        onChange={(event) => setName(event.target.value)}
      />
      <Checkbox
        label="Changes need a sign-off"
        description="Publishing makes a proposal, which a second person approves."
        checked={sign_off}
        onChange={(event) => setSignOff(event.target.checked)}
      />
    </SavingForm>
  );
}
