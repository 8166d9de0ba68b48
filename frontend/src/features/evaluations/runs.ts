import type { Page, Schemas } from "../../api/client";
import { useGet } from "../../api/queries";

export type Run = Schemas["EvaluationRow"];
export type Figures = Run & Pick<Report, "name" | "currency" | "comparison">;
export type Report = Schemas["EvaluationReport"];
export type Step = Schemas["EvaluableStep"];
type Place = { definition: string; element: string };

const STATUSES: Record<string, [label: string, color: string]> = {
  running: ["Running", "indigo"],
  done: ["Done", "green"],
  capped: ["Stopped at its cap", "yellow"],
  failed: ["Its calls failed", "red"],
  cancelled: ["Stopped", "gray"],
};

export const statusOf = ({ status, shadow }: Run) =>
  shadow && status === "done" ? ["Took over", "green"] : STATUSES[status];

export const queryOf = ({ definition, element }: Place) => new URLSearchParams({ definition, element });

/** They change with the drafts. */
export const useSteps = (revision?: number) => useGet<Page<Step>>("models", "/evaluations/steps", undefined, revision);
