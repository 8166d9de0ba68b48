import { Alert, Anchor, Badge, Box, Code, Group, Paper, Stack, Text, Timeline } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { IconMessage, IconQuote, IconSparkles, IconTool } from "@tabler/icons-react";
import type { ReactNode } from "react";

import type { Schemas } from "../../api/client";
import { withoutCitations } from "../../api/files";
import { isObject, readable } from "../../api/json";
import type { Values } from "../../api/types";
import { duration, humanize, plural, RecallLink, Value } from "../../ui";
import { Citations, ShownFiles } from "./Sources";
import {
  type AgentRun,
  type NotedEntry,
  readNotes,
  type Review,
  runsOf,
  STAND_IN,
  type ToolCall,
  type Turn,
} from "./turns";

/** Renders Gate's verdict on one call. */
type Verdict = (trailId: string) => ReactNode;

type WithheldTurn = Schemas["WithheldTurn"];

function Caption({ children }: { children: ReactNode }) {
  return (
    <Text size="xs" c="dimmed" component="div">
      {children}
    </Text>
  );
}

function Folded({ label, text }: { label: string; text: string }) {
  const [opened, { toggle }] = useDisclosure();
  return (
    <div>
      <Anchor component="button" type="button" size="xs" aria-expanded={opened} onClick={toggle}>
        {opened ? "Hide" : "Show"} {label}
      </Anchor>
      {opened && (
        <Code block tabIndex={0} mah={280} mt={4} style={{ whiteSpace: "pre-wrap", overflowWrap: "anywhere" }}>
          {text}
        </Code>
      )}
    </div>
  );
}

function CallNotes({ notes, verdict }: { notes?: Values; verdict?: Verdict }) {
  const { origin, scrubbed, trail } = readNotes(notes);
  return (
    <>
      {origin && <Caption>Sent to {origin}</Caption>}
      {scrubbed && <Caption>The reply echoed a secret, which was removed.</Caption>}
      {trail && verdict?.(trail)}
    </>
  );
}

function Reviewed({ review }: { review: Review }) {
  return (
    <Text size="xs" c={review.approved ? "green" : "red"}>
      {review.by ? `${review.approved ? "Approved" : "Rejected"} by ${review.by}` : "A person would approve here"}
      {review.reason && `: ${review.reason}`}
    </Text>
  );
}

function Call({ call, open, verdict }: { call: ToolCall; open: boolean; verdict?: Verdict }) {
  const { answer } = call;
  const result = answer && readable(answer.text);
  const { milliseconds: time, by } = readNotes(answer?.notes);
  return (
    <Paper withBorder p="xs" fz="sm">
      <Stack gap={6}>
        <Group gap={6}>
          <IconTool size={14} aria-hidden />
          <Text size="sm" fw={600} ff="monospace" miw={0} style={{ overflowWrap: "anywhere" }}>
            {call.name}
          </Text>
          {answer?.error && <Badge color="red">{humanize(answer.error.toLowerCase())}</Badge>}
          {!answer && <Badge color="gray">{open ? "Waiting" : "No result"}</Badge>}
          <Box ml="auto">{time !== undefined && <Caption>{duration(time / 1000)}</Caption>}</Box>
        </Group>
        <Value value={call.arguments} exact />
        {call.review && <Reviewed review={call.review} />}
        {answer && (
          <Box pt={6} style={{ borderTop: "1px solid var(--line)" }}>
            {!answer.error && <Caption>{by ? `Answered by ${by}` : "Result"}</Caption>}
            <Value value={answer.error && isObject(result) ? result.message : result} />
            <ShownFiles files={answer.files} />
          </Box>
        )}
        <CallNotes notes={answer?.notes} verdict={verdict} />
      </Stack>
    </Paper>
  );
}

function Remedy({ remedy }: { remedy: Turn["remedies"][number] }) {
  return (
    <Alert color="yellow" p="xs" mb={6} role="note" style={{ overflowWrap: "anywhere" }}>
      {remedy.kind === "ModelSwitched"
        ? `${remedy.model} was asked in place of ${remedy.previous}. ${remedy.message ?? ""}`
        : `The conversation did not fit, so old results of ${[...new Set(remedy.tools)].join(", ")} were cut to ${plural(remedy.keep, "character")}.`}
    </Alert>
  );
}

function Withheld({ tools }: { tools: WithheldTurn["tools"] }) {
  const [opened, { toggle }] = useDisclosure();
  return (
    <div>
      <Anchor component="button" type="button" size="xs" ta="left" aria-expanded={opened} onClick={toggle}>
        {opened ? "Hide" : "Show"} why {plural(tools.length, "tool was", "tools were")} withheld
      </Anchor>
      {opened &&
        tools.map(({ name, reason }, at) => (
          <Text key={at} size="xs" mt={2}>
            <b>{name}.</b> {reason}
          </Text>
        ))}
    </div>
  );
}

function TurnBody({
  turn,
  withheld = [],
  open,
  toolsChanged,
  verdict,
}: {
  turn: Turn;
  withheld?: WithheldTurn["tools"];
  open: boolean;
  toolsChanged: boolean;
  verdict?: Verdict;
}) {
  const { reply } = turn;
  if (!reply)
    return (
      <Caption>
        {open && turn.failures.length <= turn.remedies.length ? "Waiting for the model" : "The model did not reply"}
      </Caption>
    );
  const time = readNotes(reply.notes).milliseconds;
  return (
    <Stack gap={6} fz="sm">
      <Caption>
        {reply.model} · {plural(reply.input_tokens + reply.output_tokens, "token")}
        {time !== undefined && ` · ${duration(time / 1000)}`}{" "}
        <RecallLink of={{ model: reply.model }} label={`Recall the cases of ${reply.model}`} />
      </Caption>
      {toolsChanged && <Caption>Tools offered: {turn.offered.join(", ") || "none"}</Caption>}
      {withheld.length > 0 && <Withheld tools={withheld} />}
      <CallNotes notes={reply.notes} verdict={verdict} />
      {reply.text && <Value value={withoutCitations(readable(reply.text))} />}
      {turn.calls.map((call, index) => (
        <Call key={index} call={call} open={open} verdict={verdict} />
      ))}
      {turn.refused && (
        <Text size="xs" c="red">
          Not taken as the answer. {turn.refused}
        </Text>
      )}
      {turn.review && <Reviewed review={turn.review} />}
      <Folded label="raw reply" text={reply.raw} />
    </Stack>
  );
}

function Run({
  run,
  withheld,
  open,
  verdict,
}: {
  run: AgentRun;
  withheld: WithheldTurn[];
  open: boolean;
  verdict?: Verdict;
}) {
  const { started, turns, cited, ended } = run;
  return (
    <Stack gap="sm">
      {turns.some((turn) => turn.reply?.model === STAND_IN) && (
        <Alert color="yellow" p="xs" role="note">
          A rule-based stand-in answered, not a language model.
        </Alert>
      )}
      <Timeline bulletSize={24} lineWidth={1}>
        <Timeline.Item
          bullet={<IconMessage size={14} aria-hidden />}
          title={
            <Text size="sm" fw={600} pt={2}>
              Prompt
            </Text>
          }
        >
          <Stack gap={6} fz="sm">
            <Value value={started.prompt} />
            <ShownFiles files={started.files} />
            {started.instruction && <Folded label="instruction" text={started.instruction} />}
          </Stack>
        </Timeline.Item>
        {turns.map((turn, index) => (
          <Timeline.Item
            key={turn.number}
            bullet={<IconSparkles size={14} aria-hidden />}
            title={
              <Text size="sm" fw={600} pt={2}>
                Turn {turn.number}
              </Text>
            }
          >
            {turn.failures.map(({ message, notes }, at) => (
              <Stack key={at} gap={6} mb={6} align="flex-start">
                <Text size="xs" c="red" style={{ overflowWrap: "anywhere" }}>
                  {message}
                </Text>
                <CallNotes notes={notes} verdict={verdict} />
              </Stack>
            ))}
            {turn.remedies.map((remedy, at) => (
              <Remedy key={at} remedy={remedy} />
            ))}
            <TurnBody
              turn={turn}
              withheld={withheld.find((each) => each.turn === turn.number)?.tools}
              open={open}
              toolsChanged={String(turn.offered) !== String(turns[index - 1]?.offered)}
              verdict={verdict}
            />
          </Timeline.Item>
        ))}
        {cited && (
          <Timeline.Item
            bullet={<IconQuote size={14} aria-hidden />}
            title={
              <Text size="sm" fw={600} pt={2}>
                Citations
              </Text>
            }
          >
            <Citations citations={cited.citations} />
          </Timeline.Item>
        )}
      </Timeline>
      {ended && (
        <Caption>
          {ended.code ? `Ended with ${ended.code} after` : "Answered in"} {plural(ended.turns, "turn")}, using{" "}
          {plural(ended.input_tokens + ended.output_tokens, "token")}.
        </Caption>
      )}
    </Stack>
  );
}

/** An agent step as a conversation. `finished` says that no more entries will come. */
export default function Conversation({
  entries,
  withheld = [],
  verdict,
  finished,
}: {
  entries: NotedEntry[];
  withheld?: WithheldTurn[];
  verdict?: Verdict;
  finished?: boolean;
}) {
  return (
    <Stack gap="xl">
      {runsOf(entries).map((run, index) => (
        <Run
          key={index}
          run={run}
          withheld={withheld.filter((each) => each.run === index + 1)}
          open={!finished && !run.ended}
          verdict={verdict}
        />
      ))}
    </Stack>
  );
}
