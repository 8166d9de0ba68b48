import { Anchor, Badge, Group, Progress, SimpleGrid, Stack, Table, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { Link } from "react-router";

import { api } from "../../api/client";
import { useAction } from "../../api/queries";
import { useUser } from "../../api/session";
import { count, exactly, plural, Section } from "../../ui";
import { type Outcome, OUTCOMES } from "../backtest";
import { EvaluationFinding } from "../evaluations";
import type { Backtest, Evaluated, Finding, Proposal } from "./types";

function BacktestFinding({
  finding: { counts, figures, running },
  actions,
}: {
  finding: Backtest;
  actions: ReactNode;
}) {
  const stakes = figures?.stakes ?? [];
  const totals = figures?.stakes.map((stake) => {
    const { before, after, undetermined } = figures.totals[stake];
    return (
      `The total ${stake} is ${exactly(before)} ` +
      (before === after ? "either way" : `as recorded, and ${exactly(after)} with this change`) +
      (counts.undetermined ? `, leaving out ${exactly(undetermined)} in the undetermined cases.` : ".")
    );
  }) ?? ["The sums were deleted when one of these cases was erased."];
  const tried = `${counts.done < counts.total ? `${count(counts.done)} of ` : ""}${plural(counts.total, "recent case")}`;
  return (
    <Section title="Back-test" note={`Had this been live, on ${tried}. No record changes.`} actions={actions} flush>
      {running && <Progress value={(100 * counts.done) / counts.total} animated radius={0} aria-label="Cases run" />}
      <SimpleGrid cols={3} p="md">
        {(Object.keys(OUTCOMES) as Outcome[]).map((outcome) => (
          <div key={outcome}>
            <Text fz={24} fw={620} lh={1.2} span>
              {count(counts[outcome])}
            </Text>{" "}
            <Text size="sm" fw={540} span>
              {outcome}
            </Text>
            <Text size="xs" c="dimmed">
              {OUTCOMES[outcome].meaning}
            </Text>
          </div>
        ))}
      </SimpleGrid>
      {counts.shifts.length > 0 && (
        <Table horizontalSpacing="md">
          <Table.Thead>
            <Table.Tr>
              <Table.Th>Step</Table.Th>
              <Table.Th ta="right">Cases</Table.Th>
              {stakes.map((stake) => (
                <Table.Th key={stake} ta="right">
                  Their total {stake}
                </Table.Th>
              ))}
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {counts.shifts.map(({ key, side, name, cases }) => (
              <Table.Tr key={key}>
                <Table.Td>
                  <Badge color={side === "lost" ? "red" : "green"} w={80} mr="sm">
                    {side === "lost" ? "No longer" : "Now also"}
                  </Badge>
                  {name}
                </Table.Td>
                <Table.Td ta="right">{count(cases)}</Table.Td>
                {stakes.map((stake) => (
                  <Table.Td key={stake} ta="right" fw={620}>
                    {exactly(figures?.shifts[key]?.[stake] ?? 0)}
                  </Table.Td>
                ))}
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      )}
      {totals.length > 0 && (
        <Text size="xs" c="dimmed" px="md" py="sm">
          {totals.join(" ")}
        </Text>
      )}
    </Section>
  );
}

/** The back-test, and whatever else was tried on what has happened. */
export function Trials({ proposal: { id, status, findings, summary } }: { proposal: Proposal }) {
  const again = useAction(() => api.post(`/proposals/${id}/trials`), { refresh: ["proposals"] });
  const mayRun = useUser().may("RUN_BACKTESTS") && status === "open";
  const actions = (finding?: Finding) => (
    <Group gap="md">
      {mayRun && !finding?.running && (
        <Anchor component="button" size="xs" underline="always" onClick={() => again.mutate()}>
          Run again
        </Anchor>
      )}
      {finding?.link && (
        <Anchor component={Link} to={finding.link} size="xs" underline="always">
          See the details
        </Anchor>
      )}
    </Group>
  );
  if (!findings.length && summary.files.length)
    return (
      <Section title="Back-test" actions={actions()}>
        <Text size="sm" c="dimmed">
          No recent case used these models, so nothing shows what the change would have done.
        </Text>
      </Section>
    );
  return findings.map((finding) =>
    finding.name === "backtest" && "total" in finding.counts ? (
      <BacktestFinding key={finding.name} finding={finding as Backtest} actions={actions(finding)} />
    ) : finding.name === "evaluation" && "evaluations" in finding.counts ? (
      (finding as Evaluated).counts.evaluations.map((run) => (
        <EvaluationFinding
          key={run.id}
          run={run}
          actions={actions({ ...finding, link: finding.link && `/insights/evaluations/${run.id}` })}
        />
      ))
    ) : (
      <Section key={finding.name} title={finding.title} actions={actions(finding)}>
        <Stack gap={4}>
          {[...finding.lines, ...(finding.figures?.lines ?? [])].map((line, index) => (
            <Text key={index} size="sm">
              {line}
            </Text>
          ))}
        </Stack>
      </Section>
    ),
  );
}
