import { Badge, Group } from "@mantine/core";

import { DONE, type Finding, kindName, sentence, stateLook } from "./calls";

export function StateBadge({ state }: { state: string }) {
  const { label, color } = stateLook(state);
  return <Badge color={color}>{label}</Badge>;
}

/** The controls that a rule or a guardrail cites. */
export function Controls({ controls }: { controls: string[] }) {
  return controls.map((control) => (
    <Badge key={control} variant="default" size="sm" title="Control">
      {control}
    </Badge>
  ));
}

const COLORS: Record<string, string> = { rewrite: "indigo", block: "red", flag: "yellow" };

export function Findings({ findings }: { findings: Finding[] }) {
  const labels = new Map(findings.map(({ kind, action }) => [`${sentence(kindName(kind))} ${DONE[action]}`, action]));
  return (
    <Group gap={4}>
      {[...labels].map(([label, action]) => (
        <Badge key={label} color={COLORS[action]}>
          {label}
        </Badge>
      ))}
    </Group>
  );
}
