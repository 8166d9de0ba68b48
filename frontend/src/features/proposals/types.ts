import type { Schemas } from "../../api/client";
import type { Outcome } from "../backtest";
import type { ModelType } from "../editing";
import type { EvaluationFigures } from "../evaluations";

export type Named = { kind: string; key: string; name: string };
export type Loosening = { kind: string; message: string; certain: boolean; element: string | null; where: string };
export type ProposedFile = {
  name: string;
  type: ModelType;
  title: string;
  hash: string;
  changed: boolean;
  defines: Named[];
  before: string | null;
  before_version: number | null;
  model: number | null;
};
export type Coverage = {
  definition: Named;
  model: number | null;
  passed: number[];
  failed: number[];
  elements: number;
  uncovered: string[];
};
export type Summary = {
  files: ProposedFile[];
  replaces: string[];
  retires: Named[];
  act: { before: string | null; after: string | null } | null;
  loosenings: Loosening[];
  reached: { definition: Named; through: Named[] }[];
  coverage: Coverage[];
  warnings: string[];
};
export type Finding<Counts = object, Figures = { lines?: string[] }> = {
  name: string;
  title: string;
  running: boolean;
  lines: string[];
  loosenings: Loosening[];
  counts: Counts;
  link: string | null;
  figures: Figures | null;
};
export type Proposal = Omit<Schemas["Proposal"], "summary" | "findings"> & { summary: Summary; findings: Finding[] };
export type Evaluated = Finding<{ evaluations: EvaluationFigures[] }>;
type Shift = { key: string; side: "gained" | "lost"; name: string; cases: number };
export type Backtest = Finding<
  Record<Outcome | "done" | "total", number> & { shifts: Shift[] },
  {
    stakes: string[];
    shifts: Record<string, Record<string, string>>;
    totals: Record<string, { before: string; after: string; undetermined: string }>;
  }
>;
