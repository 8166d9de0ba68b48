import { Badge, Group, Progress, Stack, Text } from "@mantine/core";

import { Section } from "../../ui";
import { ExactChanges } from "./ExactChanges";
import classes from "./Proposal.module.css";
import type { Coverage, Proposal } from "./types";

const NAMED = 8;

function OfModel({ coverage, runs }: { coverage: Coverage; runs: Proposal["scenarios"] }) {
  const { definition, passed, failed, elements, uncovered } = coverage;
  const reached = elements - uncovered.length;
  const tried = passed.length + failed.length > 0;
  return (
    <Stack component="li" gap={6}>
      <Group justify="space-between" gap="xs">
        <Text size="sm" fw={560}>
          {definition.name}
        </Text>
        <Group gap={6}>
          {passed.length > 0 && <Badge color="green">{passed.length} passed</Badge>}
          {failed.length > 0 && <Badge color="red">{failed.length} failed</Badge>}
          {!tried && <Badge color="yellow">No scenarios</Badge>}
        </Group>
      </Group>
      {failed.map((id) => {
        const run = runs.find((each) => each.id === id);
        return (
          <Text key={id} size="sm">
            {run ? <b>{run.name}: </b> : "A scenario that failed has since been deleted."}
            {run?.failure}
          </Text>
        );
      })}
      {tried && (
        <>
          <Progress value={(100 * reached) / (elements || 1)} size="sm" aria-label={`Coverage of ${definition.name}`} />
          <Text size="xs" c="dimmed">
            They reach {reached} of its {elements} elements.
            {uncovered.length > 0 && ` Not reached: ${uncovered.slice(0, NAMED).join(", ")}`}
            {uncovered.length > NAMED ? ` and ${uncovered.length - NAMED} more.` : uncovered.length > 0 && "."}
          </Text>
        </>
      )}
    </Stack>
  );
}

export function Scenarios({ proposal: { summary, scenarios, brought } }: { proposal: Proposal }) {
  if (!summary.coverage.length) return null;
  return (
    <Section title="Scenarios" note="The saved scenarios, run on the proposed files." flush>
      <ul className={classes.items}>
        {summary.coverage.map((each, index) => (
          <OfModel key={index} coverage={each} runs={[...scenarios, ...brought]} />
        ))}
        {brought.map(({ id, name, before, text }) => (
          <li key={id}>
            <Text size="sm">
              <b>{name}</b> {before ? "replaces the saved scenario of that name" : "is new"}, once this is approved.
            </Text>
            <ExactChanges before={before} after={text} />
          </li>
        ))}
      </ul>
    </Section>
  );
}
