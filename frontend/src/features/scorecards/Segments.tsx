import { Badge, Button, Table, Text } from "@mantine/core";

import type { Schemas } from "../../api/client";
import { useUser } from "../../api/session";
import { ListTable, plural, Section } from "../../ui";
import { askForFullReview } from "../operate";
import { type Card, EVERY_CASE, percent, type Scope, segmentName } from "./figures";
import { SummaryCells, SummaryHeadings } from "./tables";

type Segment = Schemas["SegmentScore"];

const STATES: Record<Segment["state"], [color: string, label: string]> = {
  earned: ["green", "Acts alone"],
  unproven: ["gray", "Not earned"],
  stopped: ["yellow", "Full review"],
  off: ["gray", "Always reviewed"],
};

function rule({ autonomy, threshold }: Card): string {
  if (!autonomy) return `The model grants no autonomy. The counts below are for an agreement of ${percent(threshold)}.`;
  const when = autonomy.when ? ` and ${autonomy.when.replace(/^=/, "")}` : "";
  return (
    `Nobody is asked when the interval's lower end reaches ${percent(threshold)}${when}. ` +
    `${percent(autonomy.sample)} of those cases are checked all the same.`
  );
}

function outlook({ key, needed, window }: Segment): string {
  if (!key) return "With no segment, a person is asked";
  if (needed === null) return "No number of reviews reaches this threshold";
  if (needed) return `Needs ${plural(needed, "more agreeing review")}`;
  return `At least ${percent(window.low)} over its last ${plural(window.reviewed, "review")}`;
}

export function Segments({ card, scope: { definition, element } }: { card: Card; scope: Scope }) {
  const mayStop = useUser().may("SET_STOP_SWITCHES");
  const stoppable = ({ key, state }: Segment) =>
    mayStop && key !== EVERY_CASE && (state === "earned" || state === "unproven");
  return (
    <Section title="Autonomy" note={rule(card)} flush>
      <ListTable minWidth={980}>
        <Table.Thead>
          <Table.Tr>
            <Table.Th>Segment</Table.Th>
            <Table.Th>The published version</Table.Th>
            <SummaryHeadings />
            <Table.Th aria-label="Actions" />
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {card.segments.map((segment) => (
            <Table.Tr key={segment.key}>
              <Table.Td>{segmentName(segment)}</Table.Td>
              <Table.Td>
                <Badge color={STATES[segment.state][0]}>{STATES[segment.state][1]}</Badge>
                <Text size="xs" c="dimmed">
                  {outlook(segment)}
                </Text>
              </Table.Td>
              <SummaryCells of={segment} card={card} />
              <Table.Td ta="right">
                {stoppable(segment) && (
                  <Button
                    size="compact-xs"
                    variant="default"
                    aria-label={`Review all of ${segmentName(segment)}`}
                    onClick={() =>
                      askForFullReview(segmentName(segment), { definition, element, segment_key: segment.key })
                    }
                  >
                    Review all
                  </Button>
                )}
              </Table.Td>
            </Table.Tr>
          ))}
        </Table.Tbody>
      </ListTable>
    </Section>
  );
}
