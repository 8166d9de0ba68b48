import { Alert, Anchor, Group, Stack, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { lazy, type ReactNode, Suspense, useMemo } from "react";

import { apiUrl } from "../../api/client";
import { isObject } from "../../api/json";
import { Json, Loaded, Loading, Time, Value } from "../../ui";
import Conversation from "../agents/Conversation";
import Verdict from "../gate/Verdict";
import type { Moment } from "./history";
import { type Entry, type Pin, untag, type Values } from "./record";
import type { Row } from "./sentences";
import { useSource } from "./sources";

const DecisionView = lazy(() => import("../dmn/DecisionView"));

const OF_AN_AGENT = /^(Agent|Turn|Tool|Reply)/;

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

function Decision({ caseId, entry, pins }: { caseId: string; entry: Entry; pins: Pin[] }) {
  const decisions = pins.filter((pin) => pin.kind === "decision");
  const pin = decisions.find((each) => each.key === entry.decision) ?? decisions[0];
  const source = useSource(caseId, pin?.hash);
  return (
    <>
      <Loaded query={source}>
        {(xml) => (
          <Suspense fallback={<Loading rows={3} />}>
            <DecisionView xml={xml} decision={String(entry.decision)} matched={entry.matched as number[] | null} />
          </Suspense>
        )}
      </Loaded>
      <Group align="flex-start" grow>
        <Facts label="Inputs" value={entry.inputs} />
        <Facts label="Result" value={entry.output} />
      </Group>
    </>
  );
}

/** What came in with a step is shown on the entry that received it. */
function Particulars({ caseId, row: { entry, input, link, opened } }: { caseId: string; row: Row }) {
  const receipt = link.entries[0] === entry || !!opened ? input : null;
  const trail = (receipt?.notes as Values | undefined)?.trail;
  return (
    <>
      {/^(IncidentRaised|WorkFailed)$/.test(entry.kind) && (
        <Alert color="red" title={String(entry.code)}>
          {String(entry.message)}
        </Alert>
      )}
      {entry.kind === "FileAttached" && (
        <Anchor href={apiUrl(`/cases/${caseId}/files/${String(entry.sha256)}`)}>Download {String(entry.name)}</Anchor>
      )}
      <Facts label="Reason given" value={input?.why} />
      <Facts label="Comment" value={entry.text} />
      <Facts label="Asked" value={entry.inputs ?? entry.arguments ?? entry.details ?? opened?.inputs} />
      <Facts label="Entered" value={receipt?.variables} />
      <Facts label="Answer" value={receipt?.result} />
      <Facts
        label="Pinned"
        value={
          entry.pins &&
          Object.fromEntries(
            (entry.pins as Pin[])
              .filter((pin) => pin.kind !== "namespace")
              .map((pin) => [`${pin.kind} ${pin.key}`, `version ${pin.version}`]),
          )
        }
      />
      {typeof trail === "string" && <Verdict trailId={trail} />}
    </>
  );
}

type Props = { caseId: string; row: Row; moments: Moment[]; pins: Pin[]; children?: ReactNode };

export function StepDetail({ caseId, row, moments, pins, children }: Props) {
  const [raw, { toggle }] = useDisclosure();
  const { entry, link } = row;
  const agent = !link.erased && OF_AN_AGENT.test(entry.kind);
  const conversation = useMemo(
    () =>
      agent
        ? moments.map((each) => each.entry).filter((each) => each.node === entry.node && OF_AN_AGENT.test(each.kind))
        : [],
    [agent, moments, entry.node],
  );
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
        <Json value={{ input: link.input, entries: link.erased ? link.outline : link.entries }} />
      ) : link.erased ? (
        <Text size="sm" c="dimmed">
          This step's data was erased. Its kind, element and time remain.
        </Text>
      ) : agent ? (
        <Conversation entries={conversation} verdict={(trail) => <Verdict trailId={trail} />} />
      ) : entry.kind === "DecisionEvaluated" ? (
        <Decision caseId={caseId} entry={entry} pins={pins} />
      ) : (
        <Particulars caseId={caseId} row={row} />
      )}
    </Stack>
  );
}
