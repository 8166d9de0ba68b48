import { Badge, Group } from "@mantine/core";

import type { Case } from "../api/types";
import { DueBadge } from "./DueBadge";
import { humanize } from "./format";
import { StatusBadge } from "./StatusBadge";

type Standing = { state: string; status: string };

export function CaseStatus({ row }: { row: Standing & Partial<Pick<Case, "due" | "at_risk" | "ended_at">> }) {
  const status = <StatusBadge status={row.state}>{stateInWords(row)}</StatusBadge>;
  if (!row.due) return status;
  const late = row.ended_at && Date.parse(row.ended_at) > Date.parse(row.due);
  return (
    <Group component="span" display="inline-flex" gap={5}>
      {status}
      {row.status === "running" ? <DueBadge of={row} /> : late && <Badge color="orange">Target missed</Badge>}
    </Group>
  );
}

/** An incident can outlive its case, and then both are said. */
export function stateInWords({ state, status }: Standing): string {
  return state === "incident" && status !== "running" ? `${humanize(status)}, write in doubt` : humanize(state);
}

export function reference(row: Pick<Case, "id" | "business_key">): string {
  return row.business_key || row.id.slice(0, 8);
}
