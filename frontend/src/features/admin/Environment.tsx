import { Code, Group, Table, Text, TextInput } from "@mantine/core";
import { modals } from "@mantine/modals";
import { IconWorld } from "@tabler/icons-react";
import { useState } from "react";

import { api, type Page, type Schemas } from "../../api/client";
import { useAction, useGet } from "../../api/queries";
import { useUser } from "../../api/session";
import { confirm, Empty, Loaded, Section, Time } from "../../ui";
import { Actions, AddButton, faults, RowButton, Rows, SavingForm, Tags } from "./parts";

type Variable = Schemas["EnvironmentVariable"];

const pathOf = (name: string) => `/env/${encodeURIComponent(name)}`;
const CHANGED = { refresh: ["environment", "secrets"] };

function edit(variable?: Variable) {
  modals.open({ title: variable ? `Set ${variable.name}` : "Add a variable", children: <ValueForm {...variable} /> });
}

export function Environment() {
  const admin = useUser().may("SET_ENVIRONMENT");
  const variables = useGet<Page<Variable>>("environment", "/env");
  return (
    <Section
      title="Environment"
      note="This workspace's addresses. A change holds from the next call, also in running cases."
      flush
      actions={admin && <AddButton onClick={() => edit()}>Add a variable</AddButton>}
    >
      <Loaded query={variables} rows={3}>
        {({ results }) =>
          results.length === 0 ? (
            <Empty icon={IconWorld} title="No variables yet">
              Write <Code>{"${env.BANK}"}</Code> in an endpoint or a base URL, and the same file serves in test and in
              production.
            </Empty>
          ) : (
            <Rows headings={["Name", "Value", "Used by", ""]}>
              {results.map((variable) => (
                <VariableRow key={variable.name} variable={variable} admin={admin} />
              ))}
            </Rows>
          )
        }
      </Loaded>
    </Section>
  );
}

function VariableRow({ variable, admin }: { variable: Variable; admin: boolean }) {
  const { name, value, updated_at, updated_by, used_by, unpaired } = variable;
  const remove = useAction(() => api.delete(pathOf(name)), CHANGED);
  const pair = useAction(
    ({ secret, ...where }: Variable["unpaired"][number]) =>
      api.post(`/secrets/${encodeURIComponent(secret)}/origins`, where),
    CHANGED,
  );
  const askToRemove = () =>
    confirm({
      title: `Remove ${name}?`,
      consequence: "A call that needs it is not sent, and becomes an incident.",
      action: "Remove",
      onConfirm: () => remove.mutate(),
    });
  return (
    <Table.Tr>
      <Table.Td fw={560}>{name}</Table.Td>
      <Table.Td style={{ overflowWrap: "anywhere" }}>
        <Text size="sm" c={value ? undefined : "red"}>
          {value ?? "Not set"}
        </Text>
        {updated_at && (
          <Text size="xs" c="dimmed">
            Set <Time value={updated_at} /> by {updated_by}
          </Text>
        )}
        {unpaired.map((each) => (
          <Group key={each.secret + each.origin} gap={4}>
            <Text size="xs" c="red">
              The secret {each.secret} may not go to {each.origin}.
            </Text>
            {admin && (
              <RowButton of={`${each.secret} at ${each.origin}`} onClick={() => pair.mutate(each)}>
                Allow
              </RowButton>
            )}
          </Group>
        ))}
      </Table.Td>
      <Table.Td>
        <Tags names={used_by} />
      </Table.Td>
      <Actions>
        {admin && (
          <RowButton of={name} onClick={() => edit(variable)}>
            Set
          </RowButton>
        )}
        {admin && value && (
          <RowButton of={name} danger onClick={askToRemove}>
            Remove
          </RowButton>
        )}
      </Actions>
    </Table.Tr>
  );
}

function ValueForm(known: Partial<Variable>) {
  const [name, setName] = useState(known.name ?? "");
  const [value, setValue] = useState(known.value ?? "");
  const saving = useAction(() => api.put(pathOf(name.trim()), { value }), {
    ...CHANGED,
    quiet: true,
    onSuccess: () => modals.closeAll(),
  });
  return (
    <SavingForm saving={saving} action="Set the variable" fields={["value"]}>
      {!known.name && (
        <TextInput
          label="Name"
          placeholder="BANK"
          required
          pattern="\s*[A-Za-z_][\w\-]*\s*"
          title="Letters, digits, _ and -"
          data-autofocus
          value={name}
          onChange={(event) => setName(event.target.value)}
        />
      )}
      <TextInput
        label="Value"
        description="An address, or a part of one. Modelers can read it, and it goes on the record."
        placeholder="https://api.bank.example"
        required
        data-autofocus={known.name ? true : undefined}
        error={faults(saving).value}
        value={value}
        onChange={(event) => setValue(event.target.value)}
      />
    </SavingForm>
  );
}
