import { Anchor, SegmentedControl, Table, Text } from "@mantine/core";
import { IconRoute } from "@tabler/icons-react";
import { Link } from "react-router";

import type { Schemas } from "../../api/client";
import { count, duration, Empty, humanize, ListTable, Loaded, money, plural, Section, useUrlState } from "../../ui";
import { casesLink, percent, type Scope, useFigure } from "./figures";

type Taken = Schemas["TakenPaths"];

const RANKS = [
  { value: "count", label: "Commonest" },
  { value: "time", label: "Slowest" },
  { value: "cost", label: "Dearest" },
];

export function usePaths(scope: Scope) {
  const [url] = useUrlState();
  const rank = RANKS.find(({ value }) => value === url.rank)?.value ?? "count";
  return { rank, query: useFigure<Taken>(scope, "paths", { rank }) };
}

function noteOn({ distinct, ended, counting, paths }: Taken): string {
  const shown = paths.length < distinct ? `, of which these are the first ${paths.length}` : "";
  return `${plural(ended, "ended case")} took ${plural(distinct, "path")}${shown}${counting ? ". More cases are still being read." : ""}`;
}

export function Paths({ scope }: { scope: Scope }) {
  const [, setUrl] = useUrlState();
  const { rank, query } = usePaths(scope);
  const ranks = (
    <SegmentedControl aria-label="Rank" size="xs" data={RANKS} value={rank} onChange={(rank) => setUrl({ rank })} />
  );
  return (
    <Section title="Paths" note={query.data && noteOn(query.data)} actions={ranks} flush>
      <Loaded query={query}>
        {(taken) =>
          taken.ended ? (
            <Ranking taken={taken} scope={scope} />
          ) : (
            <Empty icon={IconRoute} title="No case has ended yet" />
          )
        }
      </Loaded>
    </Section>
  );
}

function Ranking({ taken: { paths, ended, currency }, scope }: { taken: Taken; scope: Scope }) {
  const figure = { ta: "right", style: { whiteSpace: "nowrap" } } as const;
  return (
    <ListTable>
      <Table.Thead>
        <Table.Tr>
          <Table.Th>Steps</Table.Th>
          {["Cases", "Needed no person", "Mean time", "Cost a case"].map((heading) => (
            <Table.Th key={heading} {...figure}>
              {heading}
            </Table.Th>
          ))}
        </Table.Tr>
      </Table.Thead>
      <Table.Tbody>
        {paths.map(({ steps, longer, status, cases, unattended, seconds, cost, row }, place) => (
          <Table.Tr key={place}>
            <Table.Td style={{ overflowWrap: "anywhere" }}>
              {[...steps.map(({ name }) => name), ...(longer ? ["…"] : [])].join(" → ")}
              {status !== "completed" && (
                <Text span size="xs" c="dimmed">
                  {" "}
                  {humanize(status)}
                </Text>
              )}
            </Table.Td>
            <Table.Td {...figure}>
              <Anchor component={Link} to={casesLink(scope, { row, about: "One path from Insights" })} inherit>
                {count(cases)} ({percent(cases, ended)})
              </Anchor>
            </Table.Td>
            <Table.Td {...figure}>{percent(unattended, cases)}</Table.Td>
            <Table.Td {...figure}>{duration(seconds)}</Table.Td>
            <Table.Td {...figure}>{cost === null ? "–" : money(cost, currency)}</Table.Td>
          </Table.Tr>
        ))}
      </Table.Tbody>
    </ListTable>
  );
}
