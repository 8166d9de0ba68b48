import { Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";

import { count, plural, Section } from "../../ui";
import { Comparison } from "./Comparison";
import { Progress } from "./Progress";
import { type Figures, statusOf } from "./runs";

/** An evaluation as a proposal carries it. */
export function EvaluationFinding({ run, actions }: { run: Figures; actions: ReactNode }) {
  const { comparison, progress, status } = run;
  const notRun = progress.pending + progress.errors;
  const note = `The proposed agent beside today's, on ${plural(comparison.draft.reviewed, "reviewed case")}.`;
  return (
    <Section title={`Evaluation of ${run.name}`} note={note} actions={actions} flush>
      <Stack gap={4} px="md" py="sm">
        {status === "running" && <Progress run={run} />}
        {comparison.draft.reviewed > 0 && (
          <Text size="sm" fw={600}>
            It newly gets {plural(comparison.newly_wrong, "case")} wrong, and {count(comparison.newly_right)} right.
          </Text>
        )}
        {status !== "running" && notRun > 0 && (
          <Text size="sm">
            {status !== "done" && `${statusOf(run)[0]}. `}
            {count(notRun)} of {plural(progress.total, "case")} did not run.
          </Text>
        )}
      </Stack>
      {comparison.draft.reviewed > 0 && <Comparison run={run} />}
    </Section>
  );
}
