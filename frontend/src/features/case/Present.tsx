import { Alert, Code, Stack, Text } from "@mantine/core";
import { Suspense } from "react";

import type { Case } from "../../api/types";
import { Time } from "../../ui";
import { CaseWork } from "../casework";
import { IncidentActions, type Locate, Waiting } from "../operate";
import { isPlan } from "../plans";

type Props = { of: Case; locate: Locate; planned: boolean };

function ending(of: Case): string {
  if (isPlan(of) && of.variables.outcome === "invalid") return "The case ended with no valid plan";
  const verb = of.status === "completed" || of.status === "failed" ? of.status : `was ${of.status}`;
  return `The ${isPlan(of) ? "plan" : "case"} ${verb}`;
}

/** Where the case stands now: its incidents, what it waits for, and a case worker's actions. */
export function Present({ of, locate, planned }: Props) {
  const incidents = of.incidents.map((incident) => (
    <Alert key={incident.id} color="red" title={`${locate(incident.element).name}: ${incident.code}`}>
      <Stack gap="xs">
        {incident.message}
        {incident.idempotency_key && (
          <span>
            Its idempotency key is <Code>{incident.idempotency_key}</Code>
          </span>
        )}
        {incident.outlived && <span>The step has ended, but the question stays open until someone answers it.</span>}
        <IncidentActions of={of} incident={incident} at={locate(incident.element)} />
      </Stack>
    </Alert>
  ));
  if (of.ended_at) {
    return (
      <Stack gap={incidents.length ? "sm" : 4}>
        {incidents}
        <Text fw={600}>
          {ending(of)} <Time value={of.ended_at} />
        </Text>
        <Text size="sm" c="dimmed">
          Select a step in the timeline or the diagram, or move the slider, to see what happened.
        </Text>
      </Stack>
    );
  }
  return (
    <Stack gap="sm">
      {of.unreadable && <Alert color="red">{of.unreadable}</Alert>}
      {of.held_by && <Alert color="yellow">Nothing moves, because {of.held_by}.</Alert>}
      {incidents}
      {planned ? (
        <Suspense>
          <CaseWork of={of} locate={locate} />
        </Suspense>
      ) : (
        <Waiting of={of} waits={of.waits ?? []} locate={locate} />
      )}
    </Stack>
  );
}
