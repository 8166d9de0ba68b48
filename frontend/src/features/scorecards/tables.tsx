import { Badge, SegmentedControl, Table, Text } from "@mantine/core";
import type { ReactNode } from "react";

import type { Schemas } from "../../api/client";
import { count, dayInWords, duration, Empty, ListTable, money, Section, Time, useUrlState } from "../../ui";
import { Agreement } from "./Agreement";
import { type Card, percent } from "./figures";

type Summary = Schemas["ScoreSummary"];

export function SummaryHeadings() {
  return (
    <>
      <Table.Th>Agreement</Table.Th>
      {["Answers", "Passed alone", "Cost each", "Agent's time", "Review wait"].map((heading) => (
        <Table.Th key={heading} ta="right">
          {heading}
        </Table.Th>
      ))}
    </>
  );
}

export function SummaryCells({ of, card }: { of: Summary; card: Card }) {
  const times = [of.agent_seconds, of.review_seconds].map((seconds) => (seconds === null ? "–" : duration(seconds)));
  const figures = [
    count(of.answers),
    count(of.alone),
    of.cost === null ? "–" : money(of.cost, card.currency),
    ...times,
  ];
  return (
    <>
      <Table.Td>
        <Agreement of={of} threshold={card.threshold} />
      </Table.Td>
      {figures.map((figure, index) => (
        <Table.Td key={index} ta="right">
          {figure}
        </Table.Td>
      ))}
    </>
  );
}

export function Fields({ card }: { card: Card }) {
  return (
    <Section title="Fields" note="How often the reviewer left each as the agent gave it" flush>
      {card.fields.length ? (
        <ListTable>
          <Table.Thead>
            <Table.Tr>
              <Table.Th>Field</Table.Th>
              <Table.Th>Agreement</Table.Th>
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {card.fields.map((field) => (
              <Table.Tr key={field.name}>
                <Table.Td>{field.name}</Table.Td>
                <Table.Td>
                  <Agreement of={field} />
                </Table.Td>
              </Table.Tr>
            ))}
          </Table.Tbody>
        </ListTable>
      ) : (
        <Empty title="No answer has been reviewed" />
      )}
    </Section>
  );
}

const BREAKDOWNS: Record<string, [heading: string, rows: (card: Card) => [ReactNode, Summary][]]> = {
  version: [
    "Agent version",
    ({ versions }) =>
      versions.map((each) => [
        <>
          {each.version.slice(0, 7)} {each.published && <Badge color="gray">Published</Badge>}
          <Text size="xs" c="dimmed">
            First answer <Time value={each.since} />
          </Text>
        </>,
        each,
      ]),
  ],
  model: ["Model", ({ models }) => models.map((each) => [each.model || "Not reported", each])],
  week: ["Week", ({ weeks }) => weeks.map((each) => [`From ${dayInWords(each.week)}`, each])],
};

export function Breakdown({ card }: { card: Card }) {
  const [url, setUrl] = useUrlState();
  const by = url.by && Object.hasOwn(BREAKDOWNS, url.by) ? url.by : "version";
  const [heading, rows] = BREAKDOWNS[by]!;
  const choice = (
    <SegmentedControl
      size="xs"
      aria-label="Break down by"
      data={Object.entries(BREAKDOWNS).map(([value, [label]]) => ({ value, label }))}
      value={by}
      onChange={(value) => setUrl({ by: value })}
    />
  );
  return (
    <Section title="Over time" note="A new version or model earns its own record" actions={choice} flush>
      <ListTable minWidth={820}>
        <Table.Thead>
          <Table.Tr>
            <Table.Th>{heading}</Table.Th>
            <SummaryHeadings />
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {rows(card).map(([label, summary], index) => (
            <Table.Tr key={index}>
              <Table.Td>{label}</Table.Td>
              <SummaryCells of={summary} card={card} />
            </Table.Tr>
          ))}
        </Table.Tbody>
      </ListTable>
    </Section>
  );
}

export function Reviewers({ card: { reviewers } }: { card: Card }) {
  if (!reviewers.length) return null;
  return (
    <Section title="Reviewers" note="An agreement that was given within seconds is weak evidence" flush>
      <ListTable minWidth={640}>
        <Table.Thead>
          <Table.Tr>
            <Table.Th>Reviewer</Table.Th>
            <Table.Th ta="right">Reviews</Table.Th>
            <Table.Th ta="right">Agreed</Table.Th>
            <Table.Th ta="right">Agreed within 10 s</Table.Th>
            <Table.Th ta="right">Median time</Table.Th>
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {reviewers.map(({ name, reviewed, agreed, quick, seconds, hasty }) => (
            <Table.Tr key={name}>
              <Table.Td>
                {name} {hasty && <Badge color="yellow">Agrees within seconds</Badge>}
              </Table.Td>
              <Table.Td ta="right">{count(reviewed)}</Table.Td>
              <Table.Td ta="right">{percent(agreed / reviewed)}</Table.Td>
              <Table.Td ta="right">{count(quick)}</Table.Td>
              <Table.Td ta="right">{duration(seconds)}</Table.Td>
            </Table.Tr>
          ))}
        </Table.Tbody>
      </ListTable>
    </Section>
  );
}
