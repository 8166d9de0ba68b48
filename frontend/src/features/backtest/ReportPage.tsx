import { Alert, Anchor, Badge, Button, Group, NativeSelect, SimpleGrid, Stack, Table, Text } from "@mantine/core";
import { Link, useParams } from "react-router";

import { useGet, useList } from "../../api/queries";
import {
  count,
  Empty,
  humanize,
  ListStates,
  Loaded,
  Page,
  plural,
  RowLink,
  Section,
  Stat,
  Time,
  useUrlState,
} from "../../ui";
import { Paths } from "./Paths";
import { Progress } from "./Progress";
import { type Backtest, isUnchanged, type Outcome, OUTCOMES, type Report, type Result, waitingSentence } from "./types";

type BacktestCase = Result & { business_key: string | null; started_at: string };

const CASES = "backtest-cases";

function Tasks({ report, variable }: { report: Report; variable?: string }) {
  const [, setUrl] = useUrlState();
  const list = (show: string) => {
    setUrl({ show });
    document.getElementById(CASES)?.scrollIntoView({ behavior: "smooth" });
  };
  const rows = (["gained", "lost"] as const).flatMap((side) =>
    Object.entries(report[side]).flatMap(([key, shift]) => (shift.part.task ? [{ side, key, shift }] : [])),
  );
  return (
    <Section
      flush
      title="Tasks added and removed"
      note={variable && `With the total ${variable} of their cases, as recorded.`}
    >
      {rows.length ? (
        <Table>
          <Table.Thead>
            <Table.Tr>
              <Table.Th>Task</Table.Th>
              <Table.Th ta="right">Cases</Table.Th>
              {variable && <Table.Th ta="right">Total {variable}</Table.Th>}
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {rows.map(({ side, key, shift }) => (
              <Table.Tr key={side + key}>
                <Table.Td>
                  <Badge color={side === "gained" ? "green" : "red"} mr="xs">
                    {side === "gained" ? "Added" : "Removed"}
                  </Badge>
                  <Anchor component="button" inherit onClick={() => list(`${side} ${key}`)}>
                    {shift.part.name}
                  </Anchor>
                </Table.Td>
                <Table.Td ta="right">{count(shift.cases)}</Table.Td>
                {variable && (
                  <Table.Td ta="right" fw={620}>
                    {String(shift.totals[variable] ?? "")}
                  </Table.Td>
                )}
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      ) : (
        <Text size="sm" c="dimmed" p="md">
          No case gains or loses a task.
        </Text>
      )}
    </Section>
  );
}

function Totals({ report }: { report: Report }) {
  const rows = Object.entries(report.totals);
  return (
    <Section flush title="Totals" note="Before and after leave out the undetermined cases.">
      {rows.length ? (
        <Table>
          <Table.Thead>
            <Table.Tr>
              <Table.Th>Variable</Table.Th>
              <Table.Th ta="right">Before</Table.Th>
              <Table.Th ta="right">After</Table.Th>
              <Table.Th ta="right">Undetermined</Table.Th>
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {rows.map(([name, total]) => (
              <Table.Tr key={name}>
                <Table.Td>{name}</Table.Td>
                <Table.Td ta="right">{String(total.before)}</Table.Td>
                <Table.Td ta="right" c={isUnchanged(total) ? "dimmed" : undefined}>
                  {isUnchanged(total) ? "The same" : String(total.after)}
                </Table.Td>
                <Table.Td ta="right">{String(total.undetermined)}</Table.Td>
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      ) : (
        <Text size="sm" c="dimmed" p="md">
          These cases have no numeric variables.
        </Text>
      )}
    </Section>
  );
}

function amountIn({ before, after, outcome, currencies }: Result, total: string): string {
  // A variable that comes in several currencies has a total for each.
  const names = Object.keys({ ...before, ...after });
  const variable = names.find((name) => `${name} in ${currencies?.[name] ?? "no currency"}` === total) ?? total;
  const [recorded, drafted] = [before, after].map((side) => String(side?.[variable] ?? "–"));
  return outcome === "changed" && drafted !== recorded ? `${recorded} (${drafted} on the draft)` : recorded!;
}

function Cases({ run, variable }: { run: Backtest; variable?: string }) {
  const [{ show = "" }, setUrl] = useUrlState();
  const [field = "", ...value] = show.split(" ");
  const list = useList<BacktestCase>(
    "backtests",
    `/backtests/${run.id}/cases`,
    field ? { [field]: value.join(" ") } : {},
  );
  const byTask = (side: "gained" | "lost", label: string) =>
    Object.entries(run.report[side])
      .filter(([, shift]) => shift.part.task)
      .map(([key, shift]) => ({ value: `${side} ${key}`, label: `${label} ${shift.part.name}` }));
  const filters = [
    { value: "", label: "All that differ" },
    ...Object.keys(OUTCOMES).map((outcome) => ({ value: `outcome ${outcome}`, label: humanize(outcome) })),
    ...byTask("gained", "Now with:"),
    ...byTask("lost", "No longer with:"),
  ];
  return (
    <Section
      flush
      title="Cases"
      note={variable && `With each one's ${variable} as recorded.`}
      actions={
        <NativeSelect
          size="xs"
          aria-label="Cases shown"
          data={filters}
          value={show}
          onChange={(event) => setUrl({ show: event.currentTarget.value || null })}
        />
      }
    >
      <ListStates list={list} empty={<Empty title={show ? "No such case" : "No case differs"} />}>
        {list.rows.map((row) => (
          <RowLink key={row.case} to={`/backtests/${run.id}/cases/${row.case}`}>
            <Stack gap={2} w="100%">
              <Group justify="space-between" gap="2px 16px">
                <Group gap="xs" wrap="nowrap" miw={0}>
                  <Text size="sm" fw={560} miw={0}>
                    {row.business_key ?? row.case.slice(0, 8)}
                  </Text>
                  <Badge color={OUTCOMES[row.outcome].color}>{humanize(row.outcome)}</Badge>
                </Group>
                <Group gap="md">
                  {variable && <Text size="sm">{amountIn(row, variable)}</Text>}
                  <Text size="xs" c="dimmed">
                    <Time value={row.started_at} />
                  </Text>
                </Group>
              </Group>
              <Text size="sm" c="dimmed" lineClamp={3}>
                {row.difference && `${row.difference}.`} {waitingSentence(row)}
              </Text>
            </Stack>
          </RowLink>
        ))}
      </ListStates>
    </Section>
  );
}

function Findings({ run }: { run: Backtest }) {
  const [url, setUrl] = useUrlState();
  const variables = Object.keys(run.report.totals);
  const variable = url.total ?? run.stake ?? undefined;
  return (
    <Page
      title={`Back-test of ${run.name}`}
      description={
        <>
          {plural(run.total, "recorded case")} on the draft · by {run.by} <Time value={run.created_at} />
          {run.token_cap > 0 && ` · ${count(run.tokens_used)} of ${count(run.token_cap)} tokens spent on live calls`}
        </>
      }
      actions={
        <>
          {variables.length > 1 && (
            <NativeSelect
              aria-label="Variable to total"
              data={variables.map((value) => ({ value, label: `Total by ${value}` }))}
              value={variable}
              onChange={(event) => setUrl({ total: event.currentTarget.value })}
            />
          )}
          <Button
            component={Link}
            to={run.proposal ? `/proposals/${run.proposal}` : `/models/${run.model}`}
            variant="default"
          >
            Back to the {run.proposal ? "proposal" : "model"}
          </Button>
        </>
      }
    >
      {run.status === "running" && <Progress run={run} />}
      {run.status === "cancelled" && (
        <Alert color="yellow">Cancelled after {plural(run.done, "case")}. The report covers those only.</Alert>
      )}
      <SimpleGrid cols={{ base: 1, sm: 3 }}>
        {(Object.keys(OUTCOMES) as Outcome[]).map((outcome) => (
          <Stat
            key={outcome}
            label={humanize(outcome)}
            value={count(run.report[outcome])}
            note={OUTCOMES[outcome].meaning}
          />
        ))}
      </SimpleGrid>
      <SimpleGrid cols={{ base: 1, md: 2 }}>
        <Tasks report={run.report} variable={variable} />
        <Totals report={run.report} />
      </SimpleGrid>
      <Paths run={run} />
      <div id={CASES}>
        <Cases run={run} variable={variable} />
      </div>
    </Page>
  );
}

export default function ReportPage() {
  const query = useGet<Backtest>("backtests", `/backtests/${useParams().id}`);
  return <Loaded query={query}>{(run) => <Findings run={run} />}</Loaded>;
}
