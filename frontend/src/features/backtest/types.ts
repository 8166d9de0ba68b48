import type { LosslessNumber } from "lossless-json";

import type { Schemas } from "../../api/client";
import type { Link } from "../../api/record";

export type Amount = number | LosslessNumber;
export type Outcome = "same" | "changed" | "undetermined";
export type Part = { model: string; element: string; name: string; task: boolean };
export type Shift = { part: Part; cases: number; totals: Record<string, Amount> };
export type Total = { before: Amount; after: Amount; undetermined: Amount };
export type Report = Record<Outcome, number> & {
  gained: Record<string, Shift>;
  lost: Record<string, Shift>;
  totals: Record<string, Total>;
};
export type Backtest = Schemas["Backtest"] & { report: Report; stake: string | null };

export type Result = {
  case: string;
  outcome: Outcome;
  difference?: string | null;
  waits_for?: string[];
  gained?: Part[];
  lost?: Part[];
  before?: Record<string, Amount>;
  after?: Record<string, Amount>;
  currencies?: Record<string, string>;
};
export type Side = { links: Link[]; cut_short: boolean; diagrams: Record<string, string> };
export type Pair = { result: Result; before: Side; after: Side };

export const OUTCOMES: Record<Outcome, { color: string; meaning: string }> = {
  same: { color: "green", meaning: "The same path, decisions and variables" },
  changed: { color: "yellow", meaning: "The path, a decision or a variable differs" },
  undetermined: { color: "blue", meaning: "Now needs an answer that nobody gave" },
};

export function waitingSentence({ waits_for = [] }: Result): string {
  return waits_for.length ? `It would wait for ${waits_for.join(" and ")}.` : "";
}

export const isUnchanged = ({ before, after }: Total) => String(before) === String(after);
