import { ActionIcon, Badge, Button, Group, NativeSelect, NumberInput, Stack, Table, Text } from "@mantine/core";
import { IconPencil, IconPlus, IconTrash } from "@tabler/icons-react";
import { useState } from "react";

import { api } from "../../api/client";
import { useAction } from "../../api/queries";
import { useUser } from "../../api/session";
import { confirm, ListTable, Loaded, Page, Section } from "../../ui";
import { ConfirmField } from "./ConfirmField";
import { colorOf, type Confirm, kindOf, type ServerBindings, useServerBindings } from "./plan";
import { type Binding, RoleDialog } from "./RoleDialog";

type Settings = { planner?: string; confirm?: Confirm | null; rounds?: number };

export default function Roles() {
  return (
    <Page
      title="Roles in plans"
      description="A plan can use only these. A plan that has started keeps the roles that it started with."
      width={900}
    >
      <Loaded query={useServerBindings()}>{(server) => <Editor server={server} />}</Loaded>
    </Page>
  );
}

function Editor({ server }: { server: ServerBindings }) {
  const designs = useUser().can("modeler");
  const [editing, setEditing] = useState<{ name: string; binding: Binding }>();
  const [changes, setChanges] = useState<Settings>({});
  const saving = useAction(
    (more: object) => api.put("/plans/bindings", { bindings: { ...server.bindings, ...more } }),
    {
      refresh: ["models"],
      done: useUser().signOff ? "The change is proposed, and waits for a sign-off" : "Saved",
      onSuccess: () => setEditing(undefined),
    },
  );
  const bind = (name: string, binding: Binding | null) =>
    saving.mutate({ roles: { ...(server.bindings.roles as object), [name]: binding } });
  const settings: Settings = { ...server.bindings, ...changes };
  const planner = settings.planner ?? server.planner;

  const remove = (name: string) =>
    confirm({
      title: `Remove ${name}?`,
      consequence: "A new plan that uses this role is refused.",
      action: "Remove",
      onConfirm: () => bind(name, null),
    });

  const add = designs && (
    <Button
      size="xs"
      variant="default"
      leftSection={<IconPlus size={14} />}
      onClick={() => setEditing({ name: "", binding: {} })}
    >
      Add a role
    </Button>
  );
  return (
    <>
      <Section title="Roles" actions={add} flush>
        <ListTable>
          <Table.Tbody>
            {server.roles.map(({ name, type, description, unbound, binding }) => (
              <Table.Tr key={name}>
                <Table.Th scope="row" fz="sm" c="inherit" tt="none">
                  {name}
                </Table.Th>
                <Table.Td w={130}>
                  <Badge color={type ? colorOf(type) : "gray"}>{type ? kindOf(type) : "Not bound"}</Badge>
                </Table.Td>
                <Table.Td>
                  <Text size="sm" c="dimmed">
                    {unbound ? `Unusable, because ${unbound}.` : description}
                  </Text>
                </Table.Td>
                <Table.Td w={90}>
                  {designs && (
                    <Group gap={4} wrap="nowrap">
                      <ActionIcon
                        variant="subtle"
                        color="gray"
                        aria-label={`Change ${name}`}
                        onClick={() => setEditing({ name, binding })}
                      >
                        <IconPencil size={16} />
                      </ActionIcon>
                      <ActionIcon
                        variant="subtle"
                        color="gray"
                        aria-label={`Remove ${name}`}
                        onClick={() => remove(name)}
                      >
                        <IconTrash size={16} />
                      </ActionIcon>
                    </Group>
                  )}
                </Table.Td>
              </Table.Tr>
            ))}
          </Table.Tbody>
        </ListTable>
      </Section>
      <Section title="Writing and confirming">
        <Stack maw={420}>
          <NativeSelect
            label="Planning agent"
            description="Its model writes plans, and the arguments of tool steps. It gets none of its tools for that."
            data={[...new Set([planner, ...server.agents])]}
            disabled={!designs}
            value={planner}
            onChange={({ target }) => setChanges({ ...changes, planner: target.value })}
          />
          <ConfirmField
            value={settings.confirm}
            disabled={!designs}
            onChange={(value) => setChanges({ ...changes, confirm: value })}
          />
          <NumberInput
            label="Rounds"
            description="How often a plan may be put to a person."
            min={1}
            max={20}
            allowDecimal={false}
            hideControls
            disabled={!designs}
            value={Number(settings.rounds ?? 3)}
            onChange={(rounds) => setChanges({ ...changes, rounds: Number(rounds) || 1 })}
          />
          {designs && (
            <Group>
              <Button
                disabled={Object.keys(changes).length === 0}
                loading={saving.isPending && !editing}
                onClick={() => saving.mutate(changes, { onSuccess: () => setChanges({}) })}
              >
                Save
              </Button>
            </Group>
          )}
        </Stack>
      </Section>
      {editing && (
        <RoleDialog
          {...editing}
          server={server}
          busy={saving.isPending}
          onSave={bind}
          onClose={() => setEditing(undefined)}
        />
      )}
    </>
  );
}
