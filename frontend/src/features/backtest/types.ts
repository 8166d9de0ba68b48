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
export type Backtest = Schemas["Backtest"] & { report: Report };

export type Result = {
  case: string;
  outcome: Outcome;
  difference?: string | null;
  waits_for?: string[];
  gained?: Part[];
  lost?: Part[];
  before?: Record<string, Amount>;
  after?: Record<string, Amount>;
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

const THRESHOLD = /limit|threshold|max|min/i;
const MONEY = /amount|total|price|cost|payout|sum|value/i;

/** What is at stake in a case is its amount, and not the limit that a draft changes. */
export function likelyStake(names: string[]): string | undefined {
  const stakes = names.filter((name) => !THRESHOLD.test(name));
  return stakes.find((name) => MONEY.test(name)) ?? stakes[0] ?? names[0];
}
