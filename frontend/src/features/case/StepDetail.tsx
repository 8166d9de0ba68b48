import { Alert, Anchor, Group, Stack, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { type ReactNode, Suspense, useEffect, useMemo } from "react";

import { apiUrl, type Schemas } from "../../api/client";
import { isObject } from "../../api/json";
import { useGet } from "../../api/queries";
import { type Entry, type EntryOf, type Pin, pinsOf, untag } from "../../api/record";
import { Json, Loaded, Loading, RecallLink, Time, Value } from "../../ui";
import { Conversation, isAgentEntry } from "../agents";
import { DecisionView } from "../dmn";
import { Verdict } from "../gate";
import type { Line, Moment } from "../timeline";
import { conversationAt } from "./calls";
import { useSource } from "./sources";

function Facts({ label, value }: { label: string; value: unknown }): ReactNode {
  if (value === undefined || value === null || value === "" || (isObject(value) && !Object.keys(value).length))
    return null;
  return (
    <div>
      <Text size="xs" c="dimmed" fw={540} mb={2}>
        {label}
      </Text>
      <Value value={untag(value)} />
    </div>
  );
}

function Decision({ caseId, entry, pins }: { caseId: string; entry: EntryOf<"DecisionEvaluated">; pins: Pin[] }) {
  const decisions = pins.filter((pin) => pin.kind === "decision");
  const pin = decisions.find((each) => each.key === entry.decision) ?? decisions[0];
  const source = useSource(caseId, pin?.hash);
  // A decision that another requires is not pinned, and counts its own versions.
  const version = pin?.key === entry.decision ? { version: pin.version } : { hash: pin?.hash };
  return (
    <>
      <Loaded query={source}>
        {(xml) => (
          <Suspense fallback={<Loading rows={3} />}>
            <DecisionView xml={xml} decision={entry.decision} matched={entry.matched ?? null} />
          </Suspense>
        )}
      </Loaded>
      <Group align="flex-start" grow>
        <Facts label="Inputs" value={entry.inputs} />
        <Facts label="Result" value={entry.output} />
      </Group>
      <Group gap="sm">
        {entry.matched?.map((rule) => (
          <RecallLink key={rule} of={{ kind: "decision", key: entry.decision, ...version, rule }}>
            Recall the cases of rule {rule}
          </RecallLink>
        ))}
      </Group>
    </>
  );
}

/** The conversation. In a CMMN case it says which tools each turn lacked, and why. */
function AgentStep({ caseId, row, entries }: { caseId: string; row: Line; entries: Entry[] }) {
  const path = row.model.startsWith("case:") ? `/cases/${caseId}/plan/${row.entry.node}/withheld` : null;
  const { data, refetch } = useGet<Schemas["WithheldTools"]>("withheld", path);
  const turns = entries.filter(({ kind }) => kind === "TurnRequested").length;
  const behind = !!data && data.turns.length < turns;
  useEffect(() => {
    if (behind) void refetch();
  }, [behind, turns, refetch]);
  return <Conversation entries={entries} withheld={data?.turns} verdict={(trail) => <Verdict trailId={trail} />} />;
}

/** What an entry asked of a person, a tool or a plan item. */
function asked(entry: Entry | undefined): unknown {
  if (entry?.kind === "JobCreated") return entry.inputs;
  if (entry?.kind === "ItemPlanned") return entry.arguments;
  return entry?.kind === "TaskOpened" ? entry.details : undefined;
}

/** What came in with a step is shown on the entry that received it. */
function Particulars({ caseId, row: { entry, input, link, opened } }: { caseId: string; row: Line }) {
  const receipt = link.entries[0] === entry || !!opened ? input : null;
  const noted = entry.kind === "IncidentRaised" ? input : receipt;
  const trail = noted && "notes" in noted && noted.notes?.trail;
  const pinned = pinsOf(entry)?.filter((pin) => pin.kind !== "namespace") ?? [];
  return (
    <>
      {(entry.kind === "IncidentRaised" || entry.kind === "WorkFailed") && (
        <Alert color="red" title={entry.code}>
          {entry.message}
        </Alert>
      )}
      {entry.kind === "DoubtRaised" && (
        <Alert color="red" title="OUTCOME_UNKNOWN">
          {entry.message}
        </Alert>
      )}
      {entry.kind === "FileAttached" && (
        <Anchor href={apiUrl(`/cases/${caseId}/files/${entry.sha256}`, { name: entry.name })}>
          Download {entry.name}
        </Anchor>
      )}
      <Facts label="Reason given" value={input?.why} />
      {entry.kind === "TaskCommented" && <Facts label="Comment" value={entry.text} />}
      <Facts label="Asked" value={asked(opened?.kind === "JobCreated" ? opened : entry)} />
      {noted && "notes" in noted && <Facts label="Sent to" value={noted.notes?.origin} />}
      {receipt && "variables" in receipt && <Facts label="Entered" value={receipt.variables} />}
      {receipt && "value" in receipt && <Facts label="Entered" value={receipt.value} />}
      {receipt && "result" in receipt && <Facts label="Answer" value={receipt.result} />}
      <Facts
        label="Pinned"
        value={Object.fromEntries(pinned.map((pin) => [`${pin.kind} ${pin.key}`, `version ${pin.version}`]))}
      />
      {typeof trail === "string" && <Verdict trailId={trail} />}
    </>
  );
}

type Props = { caseId: string; row: Line; moments: Moment[]; pins: Pin[]; children?: ReactNode };

export function StepDetail({ caseId, row, moments, pins, children }: Props) {
  const [raw, { toggle }] = useDisclosure();
  const { entry, link } = row;
  const agent = isAgentEntry(entry);
  const conversation = useMemo(() => (agent ? conversationAt(moments, entry.node) : []), [agent, moments, entry.node]);
  return (
    <Stack gap="sm">
      <Group justify="space-between" wrap="nowrap" align="flex-start">
        <div>
          <Text fw={600} lineClamp={2}>
            {row.text}
          </Text>
          <Text size="xs" c="dimmed">
            <Time value={link.time} format="full" /> · link {link.seq} · {link.hash.slice(0, 12)}
          </Text>
        </div>
        <Group gap="sm" wrap="nowrap">
          {children}
          <Anchor
            component="button"
            type="button"
            size="xs"
            aria-pressed={raw}
            onClick={toggle}
            style={{ whiteSpace: "nowrap" }}
          >
            {raw ? "Hide JSON" : "Raw JSON"}
          </Anchor>
        </Group>
      </Group>
      {raw ? (
        <Json value={{ input: link.input, entries: link.entries.length ? link.entries : link.outline }} />
      ) : entry.kind === "Outlined" ? (
        <Text size="sm" c="dimmed">
          This step's data {link.erased ? "was erased" : "cannot be read"}. Its kind, element and time remain.
        </Text>
      ) : agent ? (
        <AgentStep caseId={caseId} row={row} entries={conversation} />
      ) : entry.kind === "DecisionEvaluated" ? (
        <Decision caseId={caseId} entry={entry} pins={pins} />
      ) : (
        <Particulars caseId={caseId} row={row} />
      )}
    </Stack>
  );
}
