import { Anchor, Button, Table, Text } from "@mantine/core";
import { useState } from "react";
import { Link } from "react-router";

import { count, ListTable } from "../../ui";
import type { Measure, Reading, Row } from "./report";

const PAGE = 100;

function Figures({ reading, measures, row }: { reading: Reading; measures: Measure[]; row: Row }) {
  return measures.map((measure) => {
    const value = measure.value(row);
    return (
      <Table.Td key={measure.id} ta="right" style={{ fontVariantNumeric: "tabular-nums", whiteSpace: "nowrap" }}>
        {value === null || value === undefined ? (
          "–"
        ) : (
          <Anchor component={Link} to={reading.linkTo(row, measure)} inherit>
            {measure.text(value, row)}
          </Anchor>
        )}
      </Table.Td>
    );
  });
}

type Props = { reading: Reading; measures?: Measure[]; most?: number };

/** Each figure is a link to its cases. The totals come first, since there may be thousands of rows. */
export function ReportTable({ reading, measures = reading.measures, most }: Props) {
  const [pages, setPages] = useState(1);
  const { report, heading, nameOf } = reading;
  const rows = heading ? report.results.slice(0, most ?? pages * PAGE) : [];
  const left = heading ? report.results.length - rows.length : 0;
  const mixed = report.totals.length > 1;
  const line = (row: Row, name: string, weight?: number) => (
    <Table.Tr key={row.row} fw={weight} bg={weight ? "var(--hover)" : undefined}>
      <Table.Td maw={360} style={{ overflowWrap: "anywhere" }}>
        <bdi>{name}</bdi>
        {mixed && (
          <Text span size="xs" c="dimmed">
            {" "}
            {row.currency ?? (row.summed ? "no currency" : "no number")}
          </Text>
        )}
      </Table.Td>
      <Figures reading={reading} measures={measures} row={row} />
    </Table.Tr>
  );
  return (
    <>
      <ListTable>
        <Table.Thead>
          <Table.Tr>
            <Table.Th>{heading ?? "Group"}</Table.Th>
            {measures.map(({ id, label }) => (
              <Table.Th key={id} ta="right">
                {label}
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {report.totals.map((row) => line(row, "In all", 600))}
          {rows.map((row) => line(row, nameOf(row)))}
        </Table.Tbody>
      </ListTable>
      {left > 0 &&
        (most === undefined ? (
          <Button variant="subtle" fullWidth onClick={() => setPages(pages + 1)}>
            Show more of the other {count(left)}
          </Button>
        ) : (
          <Text size="xs" c="dimmed" px="md" py="xs">
            The report has {count(left)} more.
          </Text>
        ))}
    </>
  );
}
