import { Table, Text } from "@mantine/core";
import type { ReactNode } from "react";

import { count, ListTable, money } from "../../ui";
import { Agreement } from "../scorecards";
import type { Figures } from "./runs";

type Side = Figures["comparison"]["draft"];

/** Today's agent and the draft, on the same reviews. */
export function Comparison({ run: { comparison, currency } }: { run: Figures }) {
  const { today, draft, fields, unchecked } = comparison;
  const row = (label: string, cells: ReactNode[]) => (
    <Table.Tr key={label}>
      <Table.Th scope="row" style={{ overflowWrap: "anywhere", whiteSpace: "normal" }}>
        {label}
      </Table.Th>
      {cells.map((cell, index) => (
        <Table.Td key={index}>{cell}</Table.Td>
      ))}
    </Table.Tr>
  );
  const both = (label: string, cell: (side: Side) => ReactNode) => row(label, [today, draft].map(cell));
  const unanswered = (label: string, kind: "failed" | "undetermined") =>
    today[kind] + draft[kind] > 0 && both(label, (side) => count(side[kind]));
  return (
    <>
      <ListTable minWidth={620}>
        <Table.Thead>
          <Table.Tr>
            <Table.Th>Measure</Table.Th>
            <Table.Th>Today</Table.Th>
            <Table.Th>The draft</Table.Th>
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {both("The whole answer", (side) => (
            <Agreement of={side} />
          ))}
          {fields.map((field) =>
            row(
              `Field ${field.name}`,
              [field.today, field.draft].map((of, index) => <Agreement key={index} of={of} />),
            ),
          )}
          {unanswered("No answer, counted as wrong", "failed")}
          {unanswered("Needed an unrecorded tool result, counted as wrong", "undetermined")}
          {both("Cost of an answer", ({ cost }) => (cost === null ? "Not priced by Gate" : money(cost, currency)))}
          {both("Tokens for an answer", ({ tokens }) => (tokens === null ? "–" : count(Math.round(tokens))))}
          {both("Model that answered", ({ models }) => models.join(", ") || "–")}
        </Table.Tbody>
      </ListTable>
      {unchecked.length > 0 && (
        <Text size="sm" px="md" py="sm">
          No review has checked {unchecked.join(", ")}, so these figures say nothing of that.
        </Text>
      )}
    </>
  );
}
