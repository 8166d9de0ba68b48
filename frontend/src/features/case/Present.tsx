import { Alert, Anchor, Group, Stack, Text } from "@mantine/core";
import { lazy, Suspense } from "react";
import { Link } from "react-router";

import type { Schemas } from "../../api/client";
import { useList } from "../../api/queries";
import { Time } from "../../ui";
import { IncidentActions, WaitActions } from "../operate/CaseActions";

const CaseWork = lazy(() => import("../cmmn/CaseWork"));

export type Case = Schemas["Case"];
type Props = { of: Case; nameOf: (element: string) => string; planned: boolean };

/** Where the case stands now: its incidents, what it waits for, and a case worker's actions. */
export function Present({ of, nameOf, planned }: Props) {
  const tasks = useList<{ id: string }>("tasks", "/tasks", { case: of.id });
  const mine = new Set(tasks.rows.map((task) => task.id));
  if (of.ended_at) {
    return (
      <Stack gap={4}>
        <Text fw={600}>
          The case {of.status === "completed" ? "completed" : `was ${of.status}`} <Time value={of.ended_at} />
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
      {of.held_by && <Alert color="yellow">{of.held_by}</Alert>}
      {of.incidents.map((incident) => (
        <Alert key={incident.id} color="red" title={`${nameOf(incident.element)}: ${incident.code}`}>
          <Stack gap="xs">
            {incident.message}
            <IncidentActions of={of} incident={incident} name={nameOf(incident.element)} />
          </Stack>
        </Alert>
      ))}
      {!!of.waits?.length && <Text fw={600}>Waiting</Text>}
      {of.waits?.map((wait) => (
        <Group key={wait.id} justify="space-between" wrap="nowrap" align="flex-start">
          <div style={{ flex: 1 }}>
            <Text size="sm">{nameOf(wait.element)}</Text>
            <Text size="xs" c="dimmed">
              {wait.text} {wait.due && <Time value={wait.due} />}
            </Text>
          </div>
          {mine.has(wait.id) && (
            <Anchor component={Link} to={`/inbox/${wait.id}`} size="sm" style={{ whiteSpace: "nowrap" }}>
              Open task
            </Anchor>
          )}
          <WaitActions of={of} wait={wait} name={nameOf(wait.element)} />
        </Group>
      ))}
      {planned && (
        <Suspense>
          <CaseWork caseId={of.id} />
        </Suspense>
      )}
    </Stack>
  );
}
