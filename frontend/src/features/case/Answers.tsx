/** What became of the answers of a case's agents, and reporting a mistake in one. */
import { Button, Group, Input, Stack, Table, Text } from "@mantine/core";
import { useMemo, useState } from "react";

import { api, type Page, type Schemas } from "../../api/client";
import { toJson } from "../../api/json";
import { useGet } from "../../api/queries";
import { useUser } from "../../api/session";
import { humanize, ListTable, Loading, Value } from "../../ui";
import { Conversation } from "../agents";
import { Verdict } from "../gate";
import { entryOf, type Locate, openForm, readEntry, Reason, ValueFields } from "../operate";
import { type Line, momentsOf } from "../timeline";
import { conversationAt } from "./calls";
import { useRecord } from "./useRecord";

type Answer = Schemas["ScoredAnswer"];

export function Differences({ of }: { of: Answer }) {
  return (
    <ListTable>
      <Table.Thead>
        <Table.Tr>
          <Table.Th>Field</Table.Th>
          <Table.Th>The agent gave</Table.Th>
          <Table.Th>Corrected to</Table.Th>
        </Table.Tr>
      </Table.Thead>
      <Table.Tbody>
        {of.differences.map(({ name, proposed, left }) => (
          <Table.Tr key={name}>
            <Table.Td>{name}</Table.Td>
            {[proposed, left].map((value, index) => (
              <Table.Td key={index}>
                <Value value={value} exact />
              </Table.Td>
            ))}
          </Table.Tr>
        ))}
      </Table.Tbody>
    </ListTable>
  );
}

/** `node` is the agent step's, in the case's record. */
export function AnswerConversation({ caseId, node }: { caseId: string; node: number }) {
  const links = useRecord(caseId);
  const entries = useMemo(() => conversationAt(momentsOf(links), node), [links, node]);
  if (!entries.length) return <Loading rows={2} />;
  return <Conversation entries={entries} verdict={(trail) => <Verdict trailId={trail} />} />;
}

function MistakeForm({ answer }: { answer: Answer }) {
  const [entries, setEntries] = useState(() => Object.entries(answer.proposed).map((pair) => entryOf(...pair)));
  const read = entries.map((entry) => ({ name: entry.name, ...readEntry(entry) }));
  const changed = read.filter(({ name, value }) => toJson(value) !== toJson(answer.proposed[name]));
  const corrections = Object.fromEntries(changed.map(({ name, value }) => [name, value]));
  return (
    <Reason
      consequence="It counts as a disagreement, and may end the agent's autonomy. It changes nothing that the case did."
      action="Report the mistake"
      done="The mistake is on the record"
      ready={read.every(({ error }) => !error)}
      send={(why) => api.post(`/cases/${answer.case}/mistakes`, { answer: answer.answer, corrections, why })}
    >
      <Text size="sm">Put right the values that were wrong, if you know them.</Text>
      {entries.map((entry, index) => (
        <div key={entry.name}>
          <Input.Label labelElement="div">{humanize(entry.name)}</Input.Label>
          <Group gap={6} align="flex-start">
            <ValueFields entry={entry} label={entry.name} onChange={(now) => setEntries(entries.with(index, now))} />
          </Group>
        </div>
      ))}
    </Reason>
  );
}

function verdictOn({ reviewer, rejected, agreed, mistake }: Answer, step: string): string {
  if (mistake) return `${mistake.by} reported a mistake in the answer of ${step}: ${mistake.why}`;
  if (!reviewer) return "";
  return `${reviewer} ${agreed ? "agreed with" : rejected ? "rejected" : "corrected"} the answer of ${step}.`;
}

const MOST_SHOWN = 5;

/** `rows` are the timeline's, which say why nobody was asked. */
export function Answers({ caseId, rows, locate }: { caseId: string; rows: Line[]; locate: Locate }) {
  const mayReport = useUser().may("REPORT_MISTAKES");
  const [all, setAll] = useState(false);
  const told = rows.filter(({ entry }) => entry.kind === "AutonomyDecided" || entry.kind === "AnswerReviewed");
  const answers = useGet<Page<Answer>>("cases", told.length ? `/cases/${caseId}/answers` : null).data?.results ?? [];
  const whyPassed = ({ answer }: Answer) =>
    told.find(({ entry }) => entry.kind === "AutonomyDecided" && entry.reason === "earned" && entry.answer === answer);
  if (!answers.length) return null;
  return (
    <Stack component="section" aria-label="The agent's answers" gap="sm" mt="md">
      {(all ? answers : answers.slice(0, MOST_SHOWN)).map((answer) => {
        const [step, passed] = [locate(answer.element).name, whyPassed(answer)];
        return (
          <Stack key={answer.answer} gap={6}>
            {passed && <Text size="sm">{passed.text}.</Text>}
            <Text size="sm">{verdictOn(answer, step)}</Text>
            {answer.differences.length > 0 && <Differences of={answer} />}
            {mayReport && (
              <Button
                size="xs"
                variant="default"
                w="fit-content"
                onClick={() => openForm(`Report a mistake in the answer of ${step}`, <MistakeForm answer={answer} />)}
              >
                Report a mistake
              </Button>
            )}
          </Stack>
        );
      })}
      {!all && answers.length > MOST_SHOWN && (
        <Button size="compact-xs" variant="subtle" w="fit-content" onClick={() => setAll(true)}>
          Show all {answers.length} answers
        </Button>
      )}
    </Stack>
  );
}
