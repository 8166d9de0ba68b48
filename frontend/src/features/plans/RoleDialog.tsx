import { Button, Checkbox, Group, Modal, NativeSelect, Stack, TagsInput, Textarea, TextInput } from "@mantine/core";
import { useState } from "react";

import type { ServerBindings } from "./plan";

export type Binding = {
  agent?: string;
  connection?: string;
  tool?: string;
  connector?: "jq";
  methods?: string[];
  users?: string[];
  groups?: string[];
  description?: string;
};

type Props = {
  name: string;
  binding: Binding;
  server: ServerBindings;
  busy: boolean;
  onSave: (name: string, binding: Binding) => void;
  onClose: () => void;
};

const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"];

/** The fields that say what does the work, as one comparable value. */
const keyOf = ({ agent, connection, tool, connector }: Binding) =>
  JSON.stringify({ agent, connection, tool, connector });

function choices({ agents, connections }: ServerBindings) {
  const item = (label: string, binding: Binding) => ({ label, value: keyOf(binding) });
  const tools = connections.flatMap(({ name, type, tools }) => [
    ...(type === "http" ? [item(`${name}: any request`, { connection: name })] : []),
    ...tools.map((tool) => item(`${name}: ${tool}`, { connection: name, tool })),
  ]);
  return [
    item("People", {}),
    { group: "Agents", items: agents.map((agent) => item(agent, { agent })) },
    { group: "Tools", items: [item("jq", { connector: "jq" }), ...tools] },
  ];
}

export function RoleDialog({ server, busy, onSave, onClose, ...first }: Props) {
  const [name, setName] = useState(first.name);
  const bound = server.roles.find((role) => role.name === first.name)?.type;
  const [binding, setBinding] = useState<Binding>(bound ? first.binding : {});
  const change = (more: Binding) => setBinding({ ...binding, ...more });
  const people = keyOf(binding) === "{}";
  const taken = !first.name && server.roles.some((role) => role.name === name.trim());
  const nobody = people && !binding.users?.length && !binding.groups?.length;
  return (
    <Modal
      opened
      onClose={onClose}
      title={first.name ? `Change ${first.name}` : "Add a role"}
      closeButtonProps={{ "aria-label": "Close" }}
    >
      <Stack gap="sm">
        {!first.name && (
          <TextInput
            label="Name"
            data-autofocus
            value={name}
            error={taken && "There is a role of this name."}
            onChange={(event) => setName(event.target.value)}
          />
        )}
        <NativeSelect
          label="Done by"
          data={choices(server)}
          value={keyOf(binding)}
          onChange={({ target }) =>
            setBinding({ ...(JSON.parse(target.value) as Binding), description: binding.description })
          }
        />
        {people && <TagsInput label="Groups" value={binding.groups ?? []} onChange={(groups) => change({ groups })} />}
        {people && <TagsInput label="People" value={binding.users ?? []} onChange={(users) => change({ users })} />}
        {binding.connection && !binding.tool && (
          <Checkbox.Group
            label="Methods that an agent may choose"
            value={binding.methods ?? ["GET"]}
            onChange={(methods) => change({ methods: methods.length ? methods : undefined })}
          >
            <Group mt={6} gap="sm">
              {METHODS.map((method) => (
                <Checkbox key={method} value={method} label={method} />
              ))}
            </Group>
          </Checkbox.Group>
        )}
        <Textarea
          label="What it is for"
          description="Optional. The planning agent reads this."
          value={binding.description ?? ""}
          onChange={(event) => change({ description: event.target.value })}
        />
        <Group justify="flex-end" gap="xs">
          <Button variant="default" onClick={onClose}>
            Cancel
          </Button>
          <Button
            loading={busy}
            disabled={!name.trim() || taken || nobody}
            onClick={() => onSave(name.trim(), binding)}
          >
            Save the role
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}
