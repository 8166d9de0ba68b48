import { Alert, Button, Group, Stack, Text } from "@mantine/core";
import { IconArrowRight, IconCircleCheck, IconCircleX, IconInfoCircle } from "@tabler/icons-react";
import { useIsMutating } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";

import { useUser } from "../../api/session";
import type { TaskDetail } from "../../api/types";
import { type Place, Section, Time, Variables, WorkspaceLink } from "../../ui";
import { useTaskDraft } from "../forms";

/** `wasAble`: the person could have completed the task when they opened it. */
type Props = { task: TaskDetail; wasAble: boolean; next?: Place };

const verbOf = ({ approved }: TaskDetail) => (approved === null ? "Completed" : approved ? "Approved" : "Rejected");

/** How a task ended. The green tick is only for the person whose answer it took. */
export function Outcome({ task, wasAble, next }: Props) {
  const completed = task.status === "completed";
  const own = task.completed_by === useUser().username;
  const Mark = task.approved === false ? IconCircleX : own ? IconCircleCheck : IconInfoCircle;
  const color = Mark === IconCircleCheck ? "green-5" : "dimmed";
  // The notice that the task has closed can overtake the reply to the request that closed it.
  const sending = useIsMutating() > 0;
  return (
    <Section title="Outcome">
      <Stack gap="sm">
        {!sending && <Unused task={task} overtaken={wasAble && !own} />}
        <Group gap={8} wrap="nowrap" role="status">
          <Mark size={20} color={`var(--mantine-color-${color})`} aria-hidden />
          <Text size="sm">
            {completed
              ? `${verbOf(task)} by ${own ? "you" : task.completed_by}${task.completed_for ? ` for ${task.completed_for}` : ""}`
              : "No longer needed: the case moved on"}{" "}
            <Time value={task.closed_at} />.
          </Text>
        </Group>
        {Object.keys(task.answer).length > 0 && <Variables values={task.answer} />}
        <Group gap="xs" mt={4}>
          {next && (
            <Button component={WorkspaceLink} {...next} rightSection={<IconArrowRight size={16} />}>
              Next task
            </Button>
          )}
          {task.case_is_readable && (
            <Button component={Link} to={`/cases/${task.case}`} variant="default">
              Open the case
            </Button>
          )}
        </Group>
      </Stack>
    </Section>
  );
}

/** Tells someone who came too late that their answer was not taken, and hands back what they typed. */
function Unused({ task, overtaken }: { task: TaskDetail; overtaken: boolean }) {
  const draft = useTaskDraft(task.id);
  const [typed, setTyped] = useState(() => draft.read());
  const kept = Object.keys(typed).length > 0;
  if (!kept && !overtaken) return null;
  const title = task.completed_by
    ? `${task.completed_by} ${verbOf(task).toLowerCase()} this task first`
    : "This task closed before you answered";

  function discard() {
    draft.forget();
    setTyped({});
  }

  return (
    <Alert color="yellow" title={title}>
      <Stack gap="xs">
        Nothing that you entered or chose here was used.{kept && " This is what you had typed:"}
        {kept && (
          <>
            <Variables values={typed} />
            <Button variant="default" size="xs" w="fit-content" onClick={discard}>
              Discard
            </Button>
          </>
        )}
      </Stack>
    </Alert>
  );
}
