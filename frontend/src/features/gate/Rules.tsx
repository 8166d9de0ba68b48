import { Anchor, Badge, Box, Button, Code, Grid, Group, Stack, Table, Text } from "@mantine/core";
import { useInterval } from "@mantine/hooks";
import { IconFileSettings } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Link } from "react-router";

import type { Page, Schemas } from "../../api/client";
import { refresh, useGet } from "../../api/queries";
import { useUser } from "../../api/session";
import { Empty, humanize, ListTable, Loaded, plural, RecallLink, Section, Time } from "../../ui";
import { Controls } from "./badges";
import { type Budget, leftAfter, limitOf, whose } from "./budgets";
import { HOPS, kindName, namesOf, sentence } from "./calls";
import { GatePage } from "./GatePage";
import { usePolicy } from "./usePolicy";
import { TryBox } from "./TryBox";

type Policy = Schemas["GatePolicy"];

const COLORS: Record<string, string> = { allow: "green", deny: "red", block: "red", rewrite: "indigo", flag: "yellow" };

const UPSTREAMS: Record<string, string> = { mcp: "MCP server", a2a: "Peer agent", http: "HTTP service" };

export default function Rules() {
  const policy = usePolicy();
  // The file changes on disk, which nothing announces.
  useInterval(() => void refresh("gate-policy", "gate"), 5000, { autoInvoke: true });
  const add = useUser().may("EDIT_MODELS") && (
    <Button component={Link} to="/models?type=gate&new=gate">
      Add the workspace&apos;s rules
    </Button>
  );
  return (
    <GatePage tab="/gate/rules" actions={add}>
      <Loaded query={policy} rows={5}>
        {(data) => (data.file || data.rule_files.length ? <InForce policy={data} /> : <Unconfigured />)}
      </Loaded>
    </GatePage>
  );
}

function Unconfigured() {
  return (
    <Section>
      <Empty icon={IconFileSettings} title="Gate has no configuration">
        Name the providers, servers and rules in a YAML file, check it with <Code>kirto-gate check</Code>, and start the
        server with <Code>KIRTO_GATE_CONFIG</Code> set to its path.
      </Empty>
    </Section>
  );
}

function InForce({ policy }: { policy: Policy }) {
  const budgets = useGet<Schemas["GateSpending"]>("gate", "/gate/spending").data?.budgets ?? [];
  return (
    <Grid align="flex-start">
      <Grid.Col span={{ base: 12, md: 7 }}>
        <Stack>
          {policy.lists.map((list) => (
            <RuleList
              key={`${list.file}/${list.profile}`}
              list={list}
              version={policy.rule_files.find(({ name }) => name === list.file)?.version}
              budgets={budgets.filter(({ profile, file }) => profile === list.profile && file === list.file)}
            />
          ))}
          <Section title="Doors" flush>
            <ListTable aria-label="Doors">
              <Table.Tbody>
                {policy.upstreams.map(({ hop, name, door, models, permit_required }) => (
                  <Table.Tr key={hop + name}>
                    <Table.Td fw={540}>{name}</Table.Td>
                    <Table.Td c="dimmed">
                      {hop === "model" ? `Models: ${models.join(", ") || "only as a fallback"}` : UPSTREAMS[hop]}
                      {permit_required && ". Writes need a permit"}
                    </Table.Td>
                    <Table.Td ff="monospace" fz="xs" ta="right" maw={260}>
                      {location.origin + door}
                    </Table.Td>
                  </Table.Tr>
                ))}
              </Table.Tbody>
            </ListTable>
          </Section>
          {policy.file && (
            <Text size="xs" c="dimmed" style={{ overflowWrap: "anywhere" }}>
              The deployment&apos;s own were read from {policy.file} <Time value={policy.loaded_at} />. A change takes
              hold within seconds.
            </Text>
          )}
        </Stack>
      </Grid.Col>
      <Grid.Col span={{ base: 12, md: 5 }}>
        <TryBox policy={policy} />
      </Grid.Col>
    </Grid>
  );
}

function hopsText(hops: string[] | null): string {
  return !hops || hops.length === Object.keys(HOPS).length
    ? "every call"
    : `${namesOf(hops.map((hop) => (hop === "http" ? "HTTP" : (HOPS[hop] ?? hop).toLowerCase())))} calls`;
}

type ItemProps = { action: string; name: string; hops: string[] | null; controls: string[]; children: ReactNode };

function Item({ action, name, hops, controls, children }: ItemProps) {
  return (
    <Group align="flex-start" wrap="nowrap" px="md" py="sm" style={{ borderBottom: "1px solid var(--line)" }}>
      <Badge color={COLORS[action]} w={68}>
        {humanize(action)}
      </Badge>
      <Stack gap={6} miw={0} flex={1}>
        <Group gap={8}>
          <Text size="sm" fw={560}>
            {name}
          </Text>
          <Text size="xs" c="dimmed" mr="auto">
            on {hopsText(hops)}
          </Text>
          <Controls controls={controls} />
          <RecallLink of={{ gate_rule: name }} label={`Recall the cases of ${name}`} />
        </Group>
        {children}
      </Stack>
    </Group>
  );
}

function Heading({ children }: { children: string }) {
  return (
    <Box
      px="md"
      py={6}
      fz="xs"
      fw={560}
      c="dimmed"
      bg="var(--backdrop)"
      style={{ borderBlock: "1px solid var(--line)" }}
    >
      {children}
    </Box>
  );
}

function BudgetLine({ budget }: { budget: Budget }) {
  const [top] = budget.spenders;
  return (
    <Group justify="space-between" px="md" py="xs" gap="0 16px">
      <div>
        <Text size="sm" fw={560}>
          {limitOf(budget)}
        </Text>
        <Text size="xs" c="dimmed">
          {whose(budget)}
          {budget.when && `, when ${budget.when}`}
        </Text>
      </div>
      <Text size="sm" c="dimmed" style={{ overflowWrap: "anywhere" }}>
        {top
          ? `${sentence(top.subject)} has ${leftAfter(top.spent, budget)}${budget.spenders.length > 1 ? ", the least of all" : ""}`
          : `Nothing spent this ${budget.per}`}
      </Text>
    </Group>
  );
}

function OpenFile({ name }: { name: string }) {
  const model = useGet<Page<Schemas["ModelSummary"]>>("models", "/models").data?.results.find(({ live }) =>
    live.some(({ kind, key }) => kind === "gate" && key === name),
  );
  return (
    model && (
      <Button component={Link} to={`/models/${model.id}`} variant="default" size="xs">
        Open the file
      </Button>
    )
  );
}

function RuleList({ list, version, budgets }: { list: Schemas["GateControls"]; version?: number; budgets: Budget[] }) {
  const whom = list.profile ? `Profile ${list.profile}` : "Every caller";
  const note = list.file
    ? `Version ${version}. It is this workspace's own, and can only tighten the rest`
    : list.profile
      ? "Read after the deployment's rules, which it can only narrow"
      : "The first rule that matches decides";
  return (
    <Section
      title={list.file ? `${whom}, in ${list.file}` : whom}
      note={note}
      actions={list.file && <OpenFile name={list.file} />}
      flush
    >
      {list.access_rules.map((rule) => (
        <Item key={rule.name} action={rule.action} name={rule.name} hops={rule.at} controls={rule.controls}>
          <Code block style={{ whiteSpace: "pre-wrap" }}>
            {rule.condition}
          </Code>
          {rule.shadow && (
            <Text size="sm">
              In shadow, so it decides nothing.{" "}
              <Anchor component={Link} to="/gate?verdict=shadow" inherit underline="always">
                See what rules in shadow would have done
              </Anchor>
            </Text>
          )}
          {rule.message && (
            <Text size="sm" c="dimmed">
              “{rule.message}”
            </Text>
          )}
        </Item>
      ))}
      <Box px="md" py="xs" fz="sm" c="dimmed">
        A call that no rule matches is {list.default_action === "deny" ? "denied" : "allowed"}.
      </Box>
      {list.guardrails.length > 0 && <Heading>Guardrails, which all read the content of an allowed call</Heading>}
      {list.guardrails.map(({ name, action, hops, controls, detect, patterns, words }) => (
        <Item key={name} action={action} name={name} hops={hops} controls={controls}>
          <Text size="sm" c="dimmed">
            {sentence(
              [...detect.map(kindName), patterns && plural(patterns, "pattern"), words && plural(words, "listed word")]
                .filter(Boolean)
                .join(", "),
            )}
          </Text>
        </Item>
      ))}
      {budgets.length > 0 && <Heading>Budgets</Heading>}
      {budgets.map((budget) => (
        <BudgetLine key={budget.id} budget={budget} />
      ))}
    </Section>
  );
}
