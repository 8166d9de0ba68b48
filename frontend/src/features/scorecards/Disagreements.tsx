import { Accordion, Anchor, Group, Stack, Text } from "@mantine/core";
import { IconChecks } from "@tabler/icons-react";
import { useEffect } from "react";
import { Link } from "react-router";

import type { Schemas } from "../../api/client";
import { useList } from "../../api/queries";
import { CaseFiles, Empty, ListStates, Section, Time, useUrlState, Variables } from "../../ui";
import { AnswerConversation, Differences } from "../case";
import type { Scope } from "./figures";

type Answer = Schemas["ScoredAnswer"];

const idOf = (answer: Answer) => `${answer.case}.${answer.answer}`;

function headline({ mistake, reviewer, rejected, differences, erased }: Answer): string {
  if (erased) return "A case whose data was erased";
  const names = differences.map(({ name }) => name).join(", ");
  if (mistake) return `${mistake.by} reported a mistake${names && ` in ${names}`}`;
  return `${reviewer} ${[names && `corrected ${names}`, rejected && "rejected the answer"].filter(Boolean).join(" and ")}`;
}

export function Disagreements({ scope, total }: { scope: Scope; total: Schemas["Agreement"] }) {
  const [url, setUrl] = useUrlState();
  const list = useList<Answer>("scorecards", "/scorecards/disagreements", scope);
  const [known, { refetch }] = [total.reviewed - total.agreed, list];
  useEffect(() => void refetch({ cancelRefetch: false }), [known, refetch]);
  return (
    <Section title="Disagreements" note="Newest first" flush>
      <ListStates list={list} empty={<Empty icon={IconChecks} title="Nobody has disagreed with the agent" />}>
        <Accordion value={url.answer ?? null} onChange={(answer) => setUrl({ answer })}>
          {list.rows.map((answer) => (
            <Accordion.Item key={idOf(answer)} value={idOf(answer)}>
              <Accordion.Control>
                <Group justify="space-between" gap="2px 16px" pr="sm">
                  <Text span size="sm" style={{ overflowWrap: "anywhere" }}>
                    {headline(answer)}
                  </Text>
                  <Text span size="xs" c="dimmed">
                    {answer.segment && `${answer.segment} · `}
                    <Time value={answer.at} />
                  </Text>
                </Group>
              </Accordion.Control>
              <Accordion.Panel>{url.answer === idOf(answer) && <Opened answer={answer} />}</Accordion.Panel>
            </Accordion.Item>
          ))}
        </Accordion>
      </ListStates>
    </Section>
  );
}

function Opened({ answer }: { answer: Answer }) {
  return (
    <CaseFiles value={{ id: answer.case }}>
      <Stack gap="sm">
        {answer.mistake?.why && <Text size="sm">{answer.mistake.why}</Text>}
        {answer.differences.length ? (
          <Differences of={answer} />
        ) : (
          !answer.erased && <Variables values={answer.proposed} exact />
        )}
        <Anchor component={Link} to={`/cases/${answer.case}`} size="sm" w="fit-content">
          Open the case
        </Anchor>
        {!answer.erased && <AnswerConversation caseId={answer.case} node={answer.answer} />}
      </Stack>
    </CaseFiles>
  );
}
