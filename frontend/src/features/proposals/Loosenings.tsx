import { Badge, Group, Text } from "@mantine/core";

import { exactly, Section } from "../../ui";
import classes from "./Proposal.module.css";
import type { Backtest, Finding, Loosening, Proposal } from "./types";

const KINDS: Record<string, string> = {
  approval: "Approval",
  limit: "Limit",
  tool: "Tool",
  address: "Address",
  access: "Access",
  rule: "Rule",
  scenario: "Scenario",
  other: "Other",
};

function Items({ found, certain }: { found: Loosening[]; certain?: boolean }) {
  return (
    <ul className={`${classes.items} ${certain ? classes.loosens : ""}`}>
      {found.map(({ kind, where, message }, index) => (
        <Group component="li" key={index} wrap="nowrap" align="flex-start" gap="sm">
          <Badge color={certain ? "red" : "yellow"} w={80} flex="none" mt={1}>
            {KINDS[kind] ?? kind}
          </Badge>
          <div>
            <Text size="sm" fw={certain ? 540 : undefined}>
              {message}
            </Text>
            <Text size="xs" c="dimmed">
              {where}
            </Text>
          </div>
        </Group>
      ))}
    </ul>
  );
}

/** The back-test's cases, with what they were worth for as long as that is kept. */
function withSums(finding: Finding): Loosening[] {
  const figures = finding.name === "backtest" ? (finding as Backtest).figures : null;
  return finding.loosenings.map((each) => {
    const sums = figures?.shifts[each.element ?? ""] ?? {};
    const stakes = figures?.stakes.filter((stake) => stake in sums) ?? [];
    const told = stakes.map((stake) => `Their total ${stake} is ${exactly(sums[stake])}.`);
    return { ...each, message: [each.message, ...told].join(" ") };
  });
}

export function Loosenings({ proposal: { summary, findings } }: { proposal: Proposal }) {
  const all = [...summary.loosenings, ...findings.flatMap(withSums)];
  const [certain, possible] = [all.filter((each) => each.certain), all.filter((each) => !each.certain)];
  return (
    <>
      {certain.length > 0 && (
        <Section title="Loosens control" flush>
          <Items found={certain} certain />
        </Section>
      )}
      {possible.length > 0 && (
        <Section title="May loosen control" note="Kirto cannot judge these, so read them." flush>
          <Items found={possible} />
        </Section>
      )}
      {!all.length && (
        <Section title="Nothing was found that loosens control">
          <Text size="sm" c="dimmed">
            No approval is removed or bypassed, no limit raised, and no tool or address added. No change was left
            unjudged.
          </Text>
        </Section>
      )}
    </>
  );
}
