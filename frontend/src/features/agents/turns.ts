/** An agent's entries, as the record has them, arranged into turns. */
import { parseJson } from "../../api/json";

export type AgentEntry = { kind: string } & Record<string, unknown>;
export type Notes = { milliseconds?: number; trail?: string; scrubbed?: boolean };

export type Started = { agent: string; instruction: string; prompt: string };
export type Review = { approved: boolean; by: string; reason?: string };
export type Ended = { turns: number; input_tokens: number; output_tokens: number; code?: string; message?: string };
export type Reply = {
  model: string;
  text: string;
  calls: { name: string; arguments: string }[];
  input_tokens: number;
  output_tokens: number;
  raw: string;
  notes?: Notes;
};
export type ToolCall = {
  name: string;
  arguments: unknown;
  review?: Review;
  answer?: { text: string; error?: string; ran?: boolean; notes?: Notes };
};
export type Turn = {
  number: number;
  offered: string[];
  reply?: Reply;
  calls: ToolCall[];
  review?: Review;
  refused?: string;
};
export type AgentRun = { started: Started; turns: Turn[]; ended?: Ended };

export const STAND_IN = "rule-based-stand-in";

/** JSON text as data, and any other text as it is. */
export function readable(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return text;
  }
}

/** One run for each start of the loop: a retried step has several. */
export function runsOf(entries: AgentEntry[]): AgentRun[] {
  const runs: AgentRun[] = [];
  for (const entry of entries) {
    const fields = entry as unknown;
    if (entry.kind === "AgentStarted") runs.push({ started: fields as Started, turns: [] });
    const run = runs.at(-1);
    if (!run) continue;
    if (entry.kind === "AgentEnded") run.ended = fields as Ended;
    if (entry.kind === "TurnRequested")
      run.turns.push({ number: Number(entry.turn), offered: (entry.offered ?? []) as string[], calls: [] });
    const turn = run.turns.at(-1);
    if (!turn) continue;
    if (entry.kind === "TurnCompleted") {
      turn.reply = fields as Reply;
      turn.calls = turn.reply.calls.map((call) => ({ name: call.name, arguments: readable(call.arguments) }));
    }
    if (entry.kind === "TurnReviewed") turn.review = fields as Review;
    if (entry.kind === "ReplyRefused") turn.refused = String(entry.reason);
    const call = turn.calls[Number(entry.call)];
    if (call && entry.kind === "ToolReviewed") call.review = fields as Review;
    if (call && entry.kind === "ToolAnswered") call.answer = fields as ToolCall["answer"];
  }
  return runs;
}
