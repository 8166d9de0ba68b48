import { Alert, Anchor, Button, Center, Group, Progress, SimpleGrid, Table, Text } from "@mantine/core";
import { IconSearch } from "@tabler/icons-react";
import { Suspense, useState } from "react";
import { Link } from "react-router";

import { useGet } from "../../api/queries";
import {
  CaseStatus,
  count,
  dayStart,
  Empty,
  exactly,
  ListTable,
  Loaded,
  Loading,
  Page,
  plural,
  reference,
  Section,
  Stat,
  Time,
  useUrlState,
} from "../../ui";
import { DecisionView } from "../dmn";
import { BulkActions } from "../operate";
import { Question } from "./Question";
import { type Found, useRecall } from "./useRecall";

const SHOWN = 100;
const REASONS = {
  erased: "erased",
  altered: "its record does not verify",
  later_release: "recorded by a later release",
};

export default function Recall() {
  const [{ kind, key, version, hash, rule, model, gate_rule, definition, state, sum, currency, from, to }] =
    useUrlState();
  const subject = { kind, key, version, hash, rule, model, gate_rule };
  const asked = key || model || gate_rule;
  const period = { since: dayStart(from), until: dayStart(to, 1) };
  const recall = useRecall(asked ? { ...subject, ...period, definition, state, sum, currency } : null);
  const file = recall.data?.file;
  return (
    <Page title="Recall" description="The cases that a version, a rule or a language model touched, and their sum.">
      <Question numbers={recall.data?.numbers ?? []} />
      {asked ? (
        <Loaded query={recall} rows={5}>
          {(found) => (
            <>
              <Summary found={found} variable={sum ?? "amount"} />
              {kind === "decision" && key && file && <Rules file={file} decision={key} rule={Number(rule)} />}
              <Cases found={found} reading={recall.isFetching} readAgain={() => void recall.refetch()} />
            </>
          )}
        </Loaded>
      ) : (
        <Section>
          <Empty icon={IconSearch} title="Choose what to recall">
            A case counts if one of its steps used it within the period.
          </Empty>
        </Section>
      )}
    </Page>
  );
}

function Summary({ found: { summary, unread, next, numbers }, variable }: { found: Found; variable: string }) {
  const read = `${count(summary.searched)} of ${plural(summary.candidates, "case")} read`;
  const others = numbers.filter((name) => name !== variable).slice(0, 8);
  return (
    <>
      {next && <Progress aria-label={read} value={(100 * summary.searched) / summary.candidates} animated />}
      <SimpleGrid component="section" aria-label="Sums" cols={{ base: 1, sm: 2, md: 4 }}>
        <Stat label={next ? "Touched so far" : "Touched"} value={plural(summary.cases, "case")} note={read} />
        {summary.totals.map(({ currency, cases, sum }) => (
          <Stat
            key={currency}
            label={`Sum of ${variable}${next ? " so far" : ""}`}
            value={exactly(sum, currency)}
            note={`${plural(cases, "case")}${!currency && summary.totals.length > 1 ? " with no currency" : ""}`}
          />
        ))}
        {summary.without_amount > 0 && (
          <Stat
            label={`No number in ${variable}`}
            value={plural(summary.without_amount, "case")}
            note={others.length > 0 && `There are numbers in ${others.join(", ")}`}
          />
        )}
      </SimpleGrid>
      {unread.length > 0 && (
        <Alert
          color="yellow"
          title={`${plural(unread.length, "more case")} may have been touched, and could not be read`}
        >
          {unread.slice(0, SHOWN).map((each, index) => (
            <span key={each.id}>
              {index > 0 && ", "}
              <Anchor component={Link} to={`/cases/${each.id}`} size="sm" underline="always">
                {reference(each)}
              </Anchor>{" "}
              ({REASONS[each.reason]})
            </span>
          ))}
          {unread.length > SHOWN && ` and ${count(unread.length - SHOWN)} more`}. The figures above leave them out.
        </Alert>
      )}
    </>
  );
}

function Rules({ file, decision, rule }: { file: NonNullable<Found["file"]>; decision: string; rule: number }) {
  const source = useGet<{ content: string }>("version", `/models/${file.model}/versions/${file.hash}`);
  const note = file.only ? undefined : "Every version is searched, and in another a rule may have another number.";
  return (
    <Section title={`Version ${file.version}`} note={note}>
      <Loaded query={source} rows={3}>
        {({ content }) => (
          <Suspense fallback={<Loading rows={3} />}>
            <DecisionView xml={content} decision={decision} matched={rule ? [rule] : []} />
          </Suspense>
        )}
      </Loaded>
    </Section>
  );
}

function Cases({ found, reading, readAgain }: { found: Found; reading: boolean; readAgain: () => void }) {
  const [shown, setShown] = useState(SHOWN);
  const { results, next } = found;
  const running = results.filter(({ status }) => status === "running").map(({ id }) => id);
  const versioned = results.some(({ version }) => version);
  const actions = (
    <Group gap="xs">
      <Button size="xs" variant="default" loading={reading} onClick={readAgain}>
        Read again
      </Button>
      {!next && <BulkActions cases={running} />}
    </Group>
  );
  return (
    <Section title="Cases" actions={actions} flush>
      {results.length === 0 ? (
        !next && <Empty icon={IconSearch} title="It touched no case that could be read" />
      ) : (
        <ListTable minWidth={720}>
          <Table.Thead>
            <Table.Tr>
              {["Case", "Definition", "Status", "Touched"].map((heading) => (
                <Table.Th key={heading}>{heading}</Table.Th>
              ))}
              {versioned && <Table.Th>By version</Table.Th>}
              <Table.Th ta="right">Amount</Table.Th>
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {results.slice(0, shown).map((row) => (
              <Table.Tr key={row.id}>
                <Table.Td maw={300}>
                  <Anchor component={Link} to={`/cases/${row.id}`} size="sm" fw={560}>
                    {reference(row)}
                  </Anchor>
                </Table.Td>
                <Table.Td maw={260}>
                  <Text size="sm">{row.name}</Text>
                </Table.Td>
                <Table.Td>
                  <CaseStatus row={row} />
                </Table.Td>
                <Table.Td c="dimmed">
                  <Time value={row.at} format="full" />
                </Table.Td>
                {versioned && <Table.Td c="dimmed">{row.version}</Table.Td>}
                <Table.Td ta="right">{row.amount === null ? "–" : exactly(row.amount, row.currency)}</Table.Td>
              </Table.Tr>
            ))}
          </Table.Tbody>
        </ListTable>
      )}
      {results.length > shown && (
        <Center p="sm">
          <Button variant="subtle" size="xs" onClick={() => setShown(shown + 5 * SHOWN)}>
            Show more
          </Button>
        </Center>
      )}
    </Section>
  );
}
