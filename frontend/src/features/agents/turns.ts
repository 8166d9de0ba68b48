/** An agent's entries, as the record has them, arranged into turns. */
import { readable } from "../../api/json";
import type { Entry, EntryKind, EntryOf } from "../../api/record";
import type { Values } from "../../api/types";

export type Review = EntryOf<"ToolReviewed" | "TurnReviewed">;
export type ToolCall = { name: string; arguments: unknown; review?: Review; answer?: EntryOf<"ToolAnswered"> };
export type NotedEntry = Entry & { notes?: Values };
export type Turn = {
  number: number;
  offered: string[];
  reply?: EntryOf<"TurnCompleted">;
  calls: ToolCall[];
  review?: Review;
  refused?: string;
  /** The requests that got no reply. */
  failures: { message: string; notes?: Values }[];
  /** What was changed so that the model could reply. */
  remedies: EntryOf<"ModelSwitched" | "ResultsShortened">[];
};
export type AgentRun = {
  started: EntryOf<"AgentStarted">;
  turns: Turn[];
  cited?: EntryOf<"CitationsChecked">;
  ended?: EntryOf<"AgentEnded">;
};

export const STAND_IN = "rule-based-stand-in";

const OF_AN_AGENT = new Set<EntryKind>([
  "AgentStarted",
  "ToolsDiscovered",
  "TurnRequested",
  "ModelSwitched",
  "ResultsShortened",
  "TurnCompleted",
  "ToolRequested",
  "ToolReviewed",
  "ToolAnswered",
  "TurnReviewed",
  "ReplyRefused",
  "CitationsChecked",
  "AgentEnded",
]);

export const isAgentEntry = (entry: Entry) => OF_AN_AGENT.has(entry.kind);

/** What the runtime noted of a call. The engine keeps notes as data, so their types are checked here. */
export function readNotes({ milliseconds, origin, trail, scrubbed, by }: Values = {}) {
  return {
    milliseconds: typeof milliseconds === "number" ? milliseconds : undefined,
    origin: typeof origin === "string" ? origin : undefined,
    trail: typeof trail === "string" ? trail : undefined,
    scrubbed: scrubbed === true,
    by: typeof by === "string" ? by : undefined,
  };
}

/** One run for each start of the loop: a retried step has several. */
export function runsOf(entries: NotedEntry[]): AgentRun[] {
  const runs: AgentRun[] = [];
  for (const entry of entries) {
    if (entry.kind === "AgentStarted") runs.push({ started: entry, turns: [] });
    const run = runs.at(-1);
    if (!run) continue;
    if (entry.kind === "CitationsChecked") run.cited = entry;
    if (entry.kind === "AgentEnded") run.ended = entry;
    if (entry.kind === "TurnRequested")
      run.turns.push({ number: entry.turn, offered: entry.offered ?? [], calls: [], remedies: [], failures: [] });
    const turn = run.turns.at(-1);
    if (!turn) continue;
    if (entry.kind === "TurnCompleted") {
      turn.reply = entry;
      turn.calls = turn.reply.calls.map((call) => ({ name: call.name, arguments: readable(call.arguments) }));
    }
    if (entry.kind === "ModelSwitched" || entry.kind === "ResultsShortened") turn.remedies.push(entry);
    if (entry.kind === "WorkFailed" && !turn.reply)
      turn.failures.push({ message: entry.message ?? "", notes: entry.notes });
    if (entry.kind === "TurnReviewed") turn.review = entry;
    if (entry.kind === "ReplyRefused") turn.refused = entry.reason;
    if (entry.kind === "ToolReviewed" || entry.kind === "ToolAnswered") {
      const call = turn.calls[entry.call];
      if (call && entry.kind === "ToolReviewed") call.review = entry;
      if (call && entry.kind === "ToolAnswered") call.answer = entry;
    }
  }
  return runs;
}
