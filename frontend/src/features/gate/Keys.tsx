import { Alert, Button, Group, Modal, Select, Stack, Table, Text, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useDisclosure } from "@mantine/hooks";
import { IconKey, IconPlus } from "@tabler/icons-react";
import { Link } from "react-router";

import { api, type Schemas } from "../../api/client";
import { useAction, useList } from "../../api/queries";
import { useUser } from "../../api/session";
import { confirm, Empty, ListStates, ListTable, Section, ShownOnce, StatusBadge, Time } from "../../ui";
import { amount, limitOf, plain, whose } from "./budgets";
import { GatePage } from "./GatePage";
import { usePolicy } from "./usePolicy";

type Key = Schemas["GateKey"];

const LIFETIMES = [
  { value: "30", label: "In 30 days" },
  { value: "90", label: "In 90 days" },
  { value: "365", label: "In a year" },
  { value: "never", label: "Never" },
];

export default function Keys() {
  const keys = useList<Key>("gate-keys", "/gate/keys");
  const admin = useUser().can("admin");
  const [making, { open, close }] = useDisclosure();
  const revoke = useAction((key: Key) => api.delete(`/gate/keys/${key.id}`), {
    refresh: ["gate-keys"],
    done: "The key is revoked",
  });
  const askToRevoke = (key: Key) =>
    confirm({
      title: `Revoke the key ${key.name}?`,
      consequence:
        "Within seconds Gate refuses its calls and ends those under way. Its records stay on the trail. This cannot be undone.",
      action: "Revoke the key",
      onConfirm: () => revoke.mutate(key),
    });
  const newKey = admin && (
    <Button leftSection={<IconPlus size={16} />} onClick={open}>
      New key
    </Button>
  );

  return (
    <GatePage tab="/gate/keys" actions={newKey}>
      <Section flush>
        <ListStates
          list={keys}
          empty={
            <Empty icon={IconKey} title="No keys yet" action={newKey}>
              An agent calls with a key of Gate&apos;s and never holds the provider&apos;s.{" "}
              {!admin && "An admin can make one."}
            </Empty>
          }
        >
          <ListTable minWidth={1000} aria-label="Keys">
            <Table.Thead>
              <Table.Tr>
                {["Key", "Profile", "Agent", "State", "Budgets", "Made", "Expires"].map((heading) => (
                  <Table.Th key={heading}>{heading}</Table.Th>
                ))}
                <Table.Td />
              </Table.Tr>
            </Table.Thead>
            <Table.Tbody>
              {keys.rows.map((key) => (
                <Table.Tr key={key.id}>
                  <Table.Td maw={200}>
                    <Text size="sm" fw={540}>
                      {key.name}
                    </Text>
                    <Text size="xs" c="dimmed" ff="monospace">
                      kg_…{key.hint}
                    </Text>
                  </Table.Td>
                  <Table.Td maw={140}>{key.profile || "—"}</Table.Td>
                  <Table.Td maw={170}>{key.agent || "—"}</Table.Td>
                  <Table.Td>
                    <StatusBadge status={key.state} />
                    {key.state === "refused" && (
                      <Text size="xs" c="dimmed">
                        Its profile is not in the configuration
                      </Text>
                    )}
                  </Table.Td>
                  <Table.Td miw={250}>{key.state === "active" ? <Budgets budgets={key.budgets} /> : "—"}</Table.Td>
                  <Table.Td>
                    <Time value={key.created_at} /> by {key.created_by}
                  </Table.Td>
                  <Table.Td>
                    {key.revoked_at ? "—" : key.expires_at ? <Time value={key.expires_at} /> : "Never"}
                  </Table.Td>
                  <Table.Td>
                    <Group gap={4} justify="flex-end" wrap="nowrap">
                      {admin && key.state !== "revoked" && (
                        <Button
                          variant="subtle"
                          color="red"
                          size="xs"
                          aria-label={`Revoke ${key.name}`}
                          onClick={() => askToRevoke(key)}
                        >
                          Revoke
                        </Button>
                      )}
                      <Button
                        component={Link}
                        to={`/gate?key=${encodeURIComponent(key.name)}`}
                        variant="subtle"
                        size="xs"
                      >
                        Calls
                      </Button>
                    </Group>
                  </Table.Td>
                </Table.Tr>
              ))}
            </Table.Tbody>
          </ListTable>
        </ListStates>
      </Section>
      <Modal opened={making} onClose={close} title="New key" closeOnClickOutside={false}>
        <NewKey />
      </Modal>
    </GatePage>
  );
}

function Budgets({ budgets }: Pick<Key, "budgets">) {
  if (budgets.length === 0) return "None";
  return budgets.map(({ left, ...terms }) => (
    <Text key={terms.id} size="xs" c="dimmed" title={whose(terms)}>
      {left !== null && (
        <Text span inherit fw={560} c={plain(left) ? "var(--mantine-color-text)" : "red"}>
          {plain(left) ? amount(left, terms.unit) : "Nothing"} left of{" "}
        </Text>
      )}
      {limitOf(terms)}
      {terms.scope === "user" ? " for each person" : terms.scope === "profile" && ", shared"}
      {terms.by && `, by ${terms.by}`}
    </Text>
  ));
}

function NewKey() {
  const profiles = (usePolicy().data?.lists ?? []).flatMap((list) => (list.profile ? [list.profile] : []));
  const form = useForm({ initialValues: { name: "", profile: null as string | null, agent: "", days: "90" } });
  const make = useAction(
    ({ name, profile, agent, days }: typeof form.values) =>
      api.post<Schemas["MadeGateKey"]>("/gate/keys", {
        name,
        agent,
        profile: profile ?? "",
        expires_at: days === "never" ? null : new Date(Date.now() + Number(days) * 86_400_000).toISOString(),
      }),
    { refresh: ["gate-keys"], quiet: true },
  );
  if (make.data)
    return <ShownOnce value={make.data.key}>Copy the key {make.data.name} now. Gate keeps only its hash.</ShownOnce>;
  return (
    <form onSubmit={form.onSubmit((values) => make.mutate(values))}>
      <Stack>
        <TextInput
          label="Name"
          description="Rules read it as key.name."
          required
          data-autofocus
          {...form.getInputProps("name")}
        />
        <Select
          label="Profile"
          description="Its rules, guardrails and budgets bind the key."
          placeholder="None"
          data={profiles}
          clearable
          {...form.getInputProps("profile")}
        />
        <TextInput
          label="Agent"
          description="Who holds the key, as the trail will name it."
          {...form.getInputProps("agent")}
        />
        <Select label="Expires" data={LIFETIMES} allowDeselect={false} {...form.getInputProps("days")} />
        {make.error && <Alert color="red">{make.error.message}</Alert>}
        <Group justify="flex-end">
          <Button type="submit" loading={make.isPending}>
            Make the key
          </Button>
        </Group>
      </Stack>
    </form>
  );
}
