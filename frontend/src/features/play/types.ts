import type { Link } from "../../api/record";
import type { Values } from "../../api/types";

/** One step, as a scenario file holds it. */
export type Step = Values;
/** `scripted` counts the first steps that a scenario gave, which no form checks. */
export type Run = { variables: Values; steps: Step[]; by?: string; scripted?: number };
export type Move = {
  verb: string;
  target: string;
  element?: string;
  /** What the clock is advanced to, if that is a part of a task. */
  timer?: "reminder" | "escalation" | null;
  form?: Values | null;
  inputs?: Values;
  outputs?: string[];
  /** The task must be approved or rejected. */
  asks?: boolean;
  /** The task's title, with its values. */
  title?: string | null;
  /** A person does it. */
  person?: boolean;
  /** A link opens it now, so an outsider can do it. */
  link?: boolean;
  /** How it can fail in a real case. A technical failure is an incident. */
  failures?: { code: string; technical: boolean }[];
  /** An outside worker does it, and may end it with any error. */
  any_error?: boolean;
  approves?: Values;
  signed?: boolean;
  /** Of a task that asks again: its name, and the values that were approved before. */
  name?: string;
  before?: Values;
};
export type Incident = { element: string; code: string; message: string; ask_again: boolean };
/** A task that an agent's record can pass. `needed` agreements in a row earn that, if any number does. */
export type Autonomy = { element: string; needed: number | null };
export type Played = {
  status: string;
  now: string;
  links: Link[];
  moves: Move[];
  incidents: Incident[];
  autonomies: Autonomy[];
  names: Record<string, string>;
  fields: { name: string; label: string; type?: string; value?: unknown; currency?: string }[];
};
export type Scenario = Run & { id: number; name: string; text: string; failure: string | null };
export type Coverage = { scenarios: Scenario[]; elements: number; uncovered: string[] };
