import { Badge, CloseButton, Code, Group, PasswordInput, Table, Text, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { modals } from "@mantine/modals";
import { IconLock } from "@tabler/icons-react";
import { useState } from "react";

import { api, type Page, type Schemas } from "../../api/client";
import { useAction, useGet } from "../../api/queries";
import { useUser } from "../../api/session";
import { DEFAULT_WORKSPACE, WORKSPACE } from "../../api/workspace";
import { confirm, Empty, Loaded, Section, Time } from "../../ui";
import { Actions, AddButton, faults, RowButton, Rows, SavingForm } from "./parts";

type Secret = Schemas["Secret"];

const pathOf = (name: string) => `/secrets/${encodeURIComponent(name)}`;
const SAVED = { refresh: ["secrets"], quiet: true, onSuccess: () => modals.closeAll() };

function setValue(name?: string) {
  modals.open({
    title: name ? `Set ${name}` : "Add a secret",
    closeOnClickOutside: false,
    children: <ValueForm name={name} />,
  });
}

export function Secrets() {
  const admin = useUser().may(WORKSPACE === DEFAULT_WORKSPACE ? "MANAGE_INSTALLATION" : "MANAGE_SECRETS");
  const secrets = useGet<Page<Secret>>("secrets", "/secrets");
  const empty = (
    <Empty icon={IconLock} title="No secrets yet">
      An agent or a connection names one in <Code>secretRef</Code>.
    </Empty>
  );
  return (
    <Section
      title="Secrets"
      note="A value is encrypted and never shown again. Agents and connections send it only to the origins listed here. Gate and sign-in follow their own configuration."
      flush
      actions={admin && <AddButton onClick={() => setValue()}>Add a secret</AddButton>}
    >
      <Loaded query={secrets} rows={4}>
        {({ results }) =>
          results.length === 0 ? (
            empty
          ) : (
            <Rows headings={["Name", "Value", "May be sent to", ""]}>
              {results.map((secret) => (
                <SecretRow key={secret.name} secret={secret} admin={admin} />
              ))}
            </Rows>
          )
        }
      </Loaded>
    </Section>
  );
}

function SecretRow({
  secret: { name, kept_in, origins, also_sent, updated, updated_by },
  admin,
}: {
  secret: Secret;
  admin: boolean;
}) {
  const remove = useAction(() => api.delete(pathOf(name)), { refresh: ["secrets"] });
  const unpair = useAction((origin: string) => api.delete(`${pathOf(name)}/origins`, { query: { origin } }), {
    refresh: ["secrets"],
  });
  const senders = [...new Set(also_sent.map(({ by }) => by))];
  const stillSent = (origin: string) =>
    also_sent
      .filter((use) => use.origin === origin)
      .map(({ by }) => ` ${by} goes on sending it there until its own configuration is changed.`)
      .join("");
  const askToUnpair = (origin: string) =>
    confirm({
      title: `Stop sending ${name} to ${origin}?`,
      consequence: `Agents and connections that need it there will fail with an incident, in running cases too.${stillSent(origin)}`,
      action: "Stop sending",
      onConfirm: () => unpair.mutate(origin),
    });
  const askToRemove = () =>
    confirm({
      title: `Remove the secret ${name}?`,
      consequence:
        "Its value and its origins are deleted. Calls that need it will fail with an incident, in running cases too." +
        senders.map((by) => ` ${by} uses it too.`).join(""),
      action: "Remove",
      onConfirm: () => remove.mutate(),
    });
  return (
    <Table.Tr>
      <Table.Td ff="monospace" fz={13} maw={260}>
        {name}
      </Table.Td>
      <Table.Td c="dimmed" miw={140} maw={220}>
        {kept_in === "store" && (
          <>
            Set by {updated_by} <Time value={updated} />
          </>
        )}
        {kept_in === "environment" && "From the environment"}
        {kept_in === "nowhere" && <Badge color="red">Not set</Badge>}
      </Table.Td>
      <Table.Td>
        <Group gap={4}>
          {origins.map((origin) => (
            <Badge
              key={origin}
              color="gray"
              size="lg"
              fz="xs"
              pr={admin ? 2 : undefined}
              rightSection={
                admin && (
                  <CloseButton
                    size="sm"
                    aria-label={`Stop sending ${name} to ${origin}`}
                    onClick={() => askToUnpair(origin)}
                  />
                )
              }
            >
              {origin}
            </Badge>
          ))}
          {origins.length + also_sent.length === 0 && (
            <Text size="sm" c="dimmed">
              No origin yet
            </Text>
          )}
        </Group>
        {also_sent.map(({ by, origin }) => (
          <Text key={by + origin} size="sm" style={{ overflowWrap: "anywhere" }}>
            {by} sends it to {origin}
          </Text>
        ))}
      </Table.Td>
      <Actions>
        {admin && (
          <>
            <RowButton of={name} onClick={() => setValue(name)}>
              Set value
            </RowButton>
            <RowButton
              of={name}
              onClick={() =>
                modals.open({ title: `Allow an origin for ${name}`, children: <OriginForm name={name} /> })
              }
            >
              Allow an origin
            </RowButton>
            {(kept_in === "store" || (kept_in === "nowhere" && origins.length > 0)) && (
              <RowButton of={name} danger onClick={askToRemove}>
                Remove
              </RowButton>
            )}
          </>
        )}
      </Actions>
    </Table.Tr>
  );
}

function ValueForm({ name }: { name?: string }) {
  const form = useForm({ initialValues: { name: name ?? "", value: "" } });
  const stored = useGet<Page<Secret>>("secrets", "/secrets").data?.results ?? [];
  const replaces = stored.some((secret) => secret.name === form.values.name.trim() && secret.kept_in !== "nowhere");
  const saving = useAction(() => api.put(pathOf(form.values.name.trim()), { value: form.values.value }), SAVED);
  return (
    <SavingForm saving={saving} action={replaces ? "Replace the value" : "Store the secret"}>
      {!name && (
        <TextInput
          label="Name"
          placeholder="payments-key"
          required
          data-autofocus
          autoComplete="off"
          {...form.getInputProps("name")}
        />
      )}
      <PasswordInput
        label="Value"
        required
        data-autofocus
        autoComplete="new-password"
        {...form.getInputProps("value")}
      />
    </SavingForm>
  );
}

function OriginForm({ name }: { name: string }) {
  const [origin, setOrigin] = useState("");
  const saving = useAction(() => api.post(`${pathOf(name)}/origins`, { origin }), SAVED);
  return (
    <SavingForm saving={saving} action="Allow" fields={["origin"]}>
      <TextInput
        label="Origin"
        description="Any modeler can then have the secret sent to any path at this origin."
        placeholder="https://api.example.com"
        required
        data-autofocus
        error={faults(saving).origin}
        value={origin}
        onChange={(event) => setOrigin(event.target.value)}
      />
    </SavingForm>
  );
}
