import { Anchor, Group, NativeSelect, Stack, Table, Text } from "@mantine/core";
import { IconChecks } from "@tabler/icons-react";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Link } from "react-router";

import { api, type Page, type Schemas } from "../../api/client";
import { CaseFiles, count, Empty, ListTable, Loaded, reference, Section, Time, useUrlState, Value } from "../../ui";
import type { Report } from "./runs";

type Compared = Schemas["ComparedCase"];

const CHANGES = { newly_wrong: "Newly wrong", newly_right: "Newly right", still_wrong: "Wrong in both" } as const;
type Change = keyof typeof CHANGES;

export function Cases({ run: { id, comparison } }: { run: Report }) {
  const [url, setUrl] = useUrlState();
  const changes = Object.keys(CHANGES) as Change[];
  const change = changes.find((each) => each === url.change) ?? "newly_wrong";
  const cases = useQuery({
    queryKey: ["evaluations", id, "cases", change, comparison[change]],
    queryFn: () => api.get<Page<Compared>>(`/evaluations/${id}/cases`, { change }),
    placeholderData: keepPreviousData,
  });
  const choice = (
    <NativeSelect
      aria-label="Which cases"
      data={changes.map((value) => ({ value, label: `${CHANGES[value]} (${count(comparison[value])})` }))}
      value={change}
      onChange={(event) => setUrl({ change: event.target.value })}
    />
  );
  return (
    <Section title="Cases" note="Newest first" actions={choice} flush>
      <Loaded query={cases} rows={2}>
        {({ results }) =>
          results.length ? (
            <Stack p="md" gap="lg">
              {results.map((each) => (
                <Case key={`${each.case}.${each.answer}`} compared={each} />
              ))}
            </Stack>
          ) : (
            <Empty icon={IconChecks} title={`No case is ${CHANGES[change].toLowerCase()}`} />
          )
        }
      </Loaded>
    </Section>
  );
}

function Case({ compared: { case: id, at, segment, rejected, today, draft } }: { compared: Compared }) {
  const right = new Map([...today.differences, ...draft.differences].map(({ name, left }) => [name, left]));
  const cell = ({ outcome, differences }: Compared["draft"], name: string) => {
    const found = differences.find((each) => each.name === name);
    if (found) return <Value value={found.proposed} exact />;
    const inAnother = differences.some((each) => name.startsWith(`${each.name}.`) || each.name.startsWith(`${name}.`));
    return outcome !== "answered" ? "No answer" : inAnother ? "Differs" : "Agrees";
  };
  return (
    <CaseFiles value={{ id }}>
      <Stack gap={6} style={{ overflowWrap: "anywhere" }}>
        <Group justify="space-between" gap="2px 16px">
          <Anchor component={Link} to={`/cases/${id}`} size="sm">
            Case {reference({ id, business_key: null })}
          </Anchor>
          <Text size="xs" c="dimmed">
            {segment && `${segment} · `}
            <Time value={at} />
          </Text>
        </Group>
        {rejected && <Text size="sm">A person rejected the answer as a whole, so no version can agree here.</Text>}
        {today.reason && <Text size="sm">Today's version gave no answer. {today.reason}</Text>}
        {draft.reason && <Text size="sm">The draft gave no answer. {draft.reason}</Text>}
        {right.size > 0 && (
          <ListTable>
            <Table.Thead>
              <Table.Tr>
                {["Field", "The reviewer left", "Today", "The draft"].map((heading) => (
                  <Table.Th key={heading} w="25%">
                    {heading}
                  </Table.Th>
                ))}
              </Table.Tr>
            </Table.Thead>
            <Table.Tbody>
              {[...right].map(([name, left]) => (
                <Table.Tr key={name}>
                  <Table.Td>{name}</Table.Td>
                  <Table.Td>
                    <Value value={left} exact />
                  </Table.Td>
                  <Table.Td>{cell(today, name)}</Table.Td>
                  <Table.Td>{cell(draft, name)}</Table.Td>
                </Table.Tr>
              ))}
            </Table.Tbody>
          </ListTable>
        )}
      </Stack>
    </CaseFiles>
  );
}
