/**
 * The timeline's rows: one for each thing that happened, with the sentences that led to it or followed from it.
 *
 * A row stands where its outcome came, so that going down the rows never goes back in time. Work with no outcome
 * yet stands at its latest sentence. What a person did, and what went wrong, is never hidden in another's row.
 */
import type { Entry } from "../../api/record";
import { duration } from "../../ui/format";
import type { Moment } from "./history";
import { isAgents, type Line, linesOf, type Lookup } from "./sentences";

/** `parts` are the row's other sentences, oldest first. `note` is the one fact among them that is worth a glance. */
export type Row = Line & { parts: Line[]; note?: string };

/** A shorter wait is not worth a mention. */
const NOTABLE_SECONDS = 60;

/** The work that a sentence is about. An event on a task's boundary has the task's node, but its own element. */
function workOf({ entry, opened }: Moment): string {
  const wait = opened ?? entry;
  return isAgents(wait) ? `wait ${wait.id}` : `${entry.node ?? opened?.node} ${entry.element}`;
}

/** It begins or continues work whose outcome comes later. */
function leadsUp({ entry, named, tone }: Line): boolean {
  if (named || tone === "trouble") return false;
  if (entry.kind === "PlanItemTransitioned") return entry.transition === "enable" || entry.transition === "start";
  return /^(TaskOpened|JobCreated|TimerSet|SubscriptionOpened|ItemPlanned|AgentStarted|TurnCompleted|ModelSwitched)$/.test(
    entry.kind,
  );
}

function isOutcome(entry: Entry): boolean {
  if (entry.kind === "PlanItemTransitioned") return /^(completed|terminated|failed)$/.test(entry.state);
  return /^(TaskCompleted|JobCompleted|WorkFailed|TimerFired|EventReceived|AgentEnded|DecisionEvaluated|WorkSkipped|Element(Completed|Terminated))$/.test(
    entry.kind,
  );
}

/** It is a detail of the sentence that comes next in its step. */
function leadsInto(line: Line, next: Line | undefined): boolean {
  if (next?.link !== line.link || line.named) return false;
  const { entry } = line;
  const ends = line.link.entries.some(({ kind }) => kind === "CaseEnded");
  if (entry.kind === "ConditionEvaluated")
    return next.entry.kind === "ItemPlanned" || (next.entry.kind === entry.kind && next.entry.node === entry.node);
  if (entry.kind === "PlanItemTransitioned") return line.endedWithParent || (ends && line.node?.role === "root");
  if (entry.kind === "ElementTerminated") return ends;
  return entry.kind === "ElementCompleted" && ends && next.entry.kind === "CaseEnded";
}

/** The row that a sentence follows from: the last of all, or the `latest` of the node that it is about. */
function hostOf(line: Line, last: Row | undefined, latest: Map<number | undefined, Row>): Row | undefined {
  const { entry } = line;
  if (line.answeredBy !== undefined) return latest.get(line.answeredBy);
  if (entry.kind === "CaseFileItemTransitioned" || entry.kind === "SemanticsAdopted") return last;
  if (entry.kind !== "PlanItemTransitioned") return undefined;
  const own = latest.get(entry.node);
  return (line.named ? own?.named : entry.transition === "complete" || entry.transition === "fault") ? own : undefined;
}

function noteOf({ entry, link, parts }: Row): string | undefined {
  const last = (kind: Entry["kind"]) => parts.findLast((part) => part.entry.kind === kind);
  if (entry.kind === "AgentEnded") return last("TurnCompleted")?.text;
  if (entry.kind === "CaseEnded") return last("ElementCompleted")?.text;
  const opened = entry.kind === "TaskCompleted" ? last("TaskOpened") : undefined;
  const seconds = opened ? (Date.parse(link.time) - Date.parse(opened.link.time)) / 1000 : 0;
  const notes = [last("ItemPlanned")?.text, seconds >= NOTABLE_SECONDS && `Open for ${duration(seconds)}`];
  return notes.filter(Boolean).join(" · ") || undefined;
}

export function rowsOf(moments: Moment[], lookup: Lookup): Row[] {
  const lines = linesOf(moments, lookup);
  const rows: Row[] = [];
  const underWay = new Map<string, Line[]>();
  const latest = new Map<number | undefined, Row>();
  let carried: Line[] = [];

  function take(work: string): Line[] {
    const earlier = underWay.get(work) ?? [];
    underWay.delete(work);
    return earlier;
  }

  lines.forEach((line, at) => {
    const { entry } = line;
    const work = workOf(line);
    const before = [...carried, ...(leadsUp(line) || isOutcome(entry) ? take(work) : [])];
    carried = [];
    const host = hostOf(line, rows.at(-1), latest);
    if (leadsUp(line)) underWay.set(work, [...before, line]);
    else if (leadsInto(line, lines[at + 1])) carried = [...before, line];
    else if (host?.link === line.link) {
      host.parts.push(...before, line);
      host.until = line.until;
    } else {
      const row = { ...line, parts: before };
      rows.push(row);
      latest.set(entry.node ?? line.opened?.node, row);
    }
  });

  // A timer or a message that never came is a detail of the step that made it needless.
  const firstOfLink = new Map(rows.toReversed().map((row) => [row.link, row]));
  for (const moment of moments.filter(({ entry }) => entry.kind === "WaitWithdrawn"))
    if (underWay.get(workOf(moment))?.at(-1)?.entry === moment.opened)
      firstOfLink.get(moment.link)?.parts.push(...take(workOf(moment)));

  for (const work of underWay.values()) rows.push({ ...work.at(-1)!, parts: work.slice(0, -1) });
  for (const row of rows) {
    row.parts.sort(inOrder);
    row.note = noteOf(row);
  }
  return rows.sort(inOrder);
}

const inOrder = (one: Line, other: Line) => one.index - other.index;

/** The row or the part that tells the entry `index`, or else the nearest one before it. */
export function lineAt(rows: Row[], index: number | null): Line | undefined {
  if (index === null) return undefined;
  return rows
    .flatMap((row) => [row, ...row.parts])
    .sort(inOrder)
    .findLast((line) => line.index <= index);
}

/** The position of the row that is this line or holds it, or -1. */
export function positionOf(rows: Row[], line: Line | undefined): number {
  return line ? rows.findIndex((row) => row === line || row.parts.includes(line)) : -1;
}
