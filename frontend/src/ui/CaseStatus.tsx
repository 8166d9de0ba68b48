import type { Case } from "../api/types";
import { humanize } from "./format";
import { StatusBadge } from "./StatusBadge";

type Standing = { state: string; status: string };

export function CaseStatus({ row }: { row: Standing }) {
  return <StatusBadge status={row.state}>{stateInWords(row)}</StatusBadge>;
}

/** An incident can outlive its case, and then both are said. */
export function stateInWords({ state, status }: Standing): string {
  return state === "incident" && status !== "running" ? `${humanize(status)}, write in doubt` : humanize(state);
}

export function reference(row: Pick<Case, "id" | "business_key">): string {
  return row.business_key || row.id.slice(0, 8);
}
