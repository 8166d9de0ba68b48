import { Autocomplete, Code, NativeSelect, Table, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { modals } from "@mantine/modals";
import { IconKey } from "@tabler/icons-react";

import { api, type Page, type Schemas } from "../../api/client";
import { useAction, useGet, useList } from "../../api/queries";
import { useUser } from "../../api/session";
import { confirm, Empty, ListStates, Section, ShownOnce, Time } from "../../ui";
import { Actions, AddButton, RowButton, Rows, SavingForm } from "./parts";

type Token = Schemas["Token"];

const LIFETIMES = [
  { value: "30", label: "In 30 days" },
  { value: "90", label: "In 90 days" },
  { value: "365", label: "In a year" },
  { value: "", label: "Never" },
];

export function Tokens({ everyones = false }: { everyones?: boolean }) {
  const able = useUser().may("MANAGE_PEOPLE") || !everyones;
  const tokens = useList<Token>("tokens", "/tokens", { all: everyones });
  const revoke = useAction((token: Token) => api.delete(`/tokens/${token.id}`), { refresh: ["tokens"] });
  const askToRevoke = (token: Token) =>
    confirm({
      title: `Revoke “${token.name}”?`,
      consequence: "Any program that uses it is refused from now on.",
      action: "Revoke",
      onConfirm: () => revoke.mutate(token),
    });
  const add = able && (
    <AddButton
      onClick={() =>
        modals.open({
          title: "New API token",
          closeOnClickOutside: false,
          children: <TokenForm forAnyone={everyones} />,
        })
      }
    >
      New token
    </AddButton>
  );
  const empty = (
    <Empty icon={IconKey} title="No API tokens">
      A program sends one as <Code>Authorization: Bearer TOKEN</Code>.
    </Empty>
  );
  return (
    <Section title="API tokens" note="A token acts as its user, with their roles." flush actions={add}>
      <ListStates list={tokens} empty={empty}>
        <Rows headings={["Name", ...(everyones ? ["User"] : []), "Begins with", "Last used", "Expires", ""]}>
          {tokens.rows.map((token) => (
            <Table.Tr key={token.id}>
              <Table.Td fw={540}>{token.name}</Table.Td>
              {everyones && <Table.Td>{token.user}</Table.Td>}
              <Table.Td>
                <Code>{token.hint}…</Code>
              </Table.Td>
              <Table.Td c="dimmed">{token.last_used ? <Time value={token.last_used} /> : "Never"}</Table.Td>
              <Table.Td c="dimmed">
                {token.expires && new Date(token.expires) <= new Date() && "Expired "}
                {token.expires ? <Time value={token.expires} /> : "Never"}
              </Table.Td>
              <Actions>
                {able && (
                  <RowButton of={token.name} danger onClick={() => askToRevoke(token)}>
                    Revoke
                  </RowButton>
                )}
              </Actions>
            </Table.Tr>
          ))}
        </Rows>
      </ListStates>
    </Section>
  );
}

function TokenForm({ forAnyone }: { forAnyone: boolean }) {
  const users =
    useGet<Page<Schemas["User"]>>("people", forAnyone ? "/users" : null, { limit: 500 }).data?.results ?? [];
  const form = useForm({ initialValues: { name: "", user: useUser().username, days: "90" } });
  const saving = useAction(
    () => api.post<{ token: string }>("/tokens", { ...form.values, days: Number(form.values.days) || null }),
    { refresh: ["tokens"], quiet: true },
  );
  if (saving.data) return <ShownOnce value={saving.data.token} />;
  return (
    <SavingForm saving={saving} action="Create the token">
      <TextInput label="Name" placeholder="What will use it" required data-autofocus {...form.getInputProps("name")} />
      {forAnyone && (
        <Autocomplete
          label="Acts as"
          required
          limit={20}
          data={users.map(({ username }) => username)}
          {...form.getInputProps("user")}
        />
      )}
      <NativeSelect label="Expires" data={LIFETIMES} {...form.getInputProps("days")} />
    </SavingForm>
  );
}
