import { Badge, Group, Text, VisuallyHidden } from "@mantine/core";
import { IconArrowUp, IconSparkles } from "@tabler/icons-react";

import { useUser } from "../../api/session";
import type { Task } from "../../api/types";
import { DueBadge, StatusBadge, Time, WorkspaceLink } from "../../ui";
import type { Field } from "../lists";
import { FieldCells } from "./FieldCells";
import classes from "./Inbox.module.css";

const URGENT = 70;
const PURPOSES: Record<string, string> = {
  confirmation: "Agent asks first",
  approval: "Agent review",
  question: "Agent asks",
};

export function TaskBadges({ task }: { task: Task }) {
  if (task.status !== "open") {
    return <StatusBadge status={task.approved === null ? task.status : task.approved ? "approved" : "rejected"} />;
  }
  return (
    <>
      {task.has_incident && <Badge color="red">Nobody can do it</Badge>}
      {task.purpose in PURPOSES && (
        <Badge color="violet" leftSection={<IconSparkles size={12} />}>
          {PURPOSES[task.purpose]}
        </Badge>
      )}
      {task.mentioned && <Badge>Mentions you</Badge>}
      {task.snoozed_until && (
        <Badge color="gray">
          Snoozed until <Time value={task.snoozed_until} format="full" />
        </Badge>
      )}
      {task.purpose === "reapproval" && <Badge color="yellow">Asked again</Badge>}
      {task.purpose === "activation" && <Badge color="violet">Ready to start</Badge>}
      {task.priority >= URGENT && (
        <Badge color="yellow" leftSection={<IconArrowUp size={12} />} title={`Priority ${task.priority} of 100`}>
          High priority
        </Badge>
      )}
      {task.escalated_at && <Badge color="orange">Escalated</Badge>}
      <DueBadge of={task} />
    </>
  );
}

export function whose(task: Task, me: string): string {
  if (task.status !== "open") return task.completed_by === me ? "You" : (task.completed_by ?? "");
  if (task.assignee) return task.assignee === me ? "You" : task.assignee;
  return (
    [...task.candidate_groups, ...task.candidate_users].join(", ") ||
    (task.for_outsider ? "An outsider" : task.for_operators ? "Operators" : task.has_incident ? "Nobody" : "Anyone")
  );
}

type Props = { task: Task; search?: string; current?: boolean; fields?: Field[] };

export function TaskRow({ task, search = "", current, fields = [] }: Props) {
  const { username: me, workspaces } = useUser();
  return (
    <WorkspaceLink
      workspace={task.workspace}
      to={`/inbox/${task.id}${search}`}
      className={classes.row}
      aria-current={current || undefined}
      data-unread={task.unread || undefined}
    >
      <Group justify="space-between" wrap="nowrap" gap="xs">
        <Text size="sm" fw={task.unread ? 640 : 500} truncate>
          {task.unread && <VisuallyHidden>Unread: </VisuallyHidden>}
          {task.title}
        </Text>
        <Text size="xs" c="dimmed">
          <Time value={task.closed_at ?? task.created_at} />
        </Text>
      </Group>
      <Text size="xs" c="dimmed" truncate mt={1}>
        {[workspaces.length > 1 && task.workspace, task.case_name, task.business_key, whose(task, me)]
          .filter(Boolean)
          .join(" · ")}
      </Text>
      <FieldCells task={task} fields={fields} />
      {(task.has_incident ||
        task.mentioned ||
        task.snoozed_until ||
        task.due ||
        task.escalated_at ||
        task.priority >= URGENT ||
        task.purpose !== "task" ||
        task.status !== "open") && (
        <Group gap={5} mt={6}>
          <TaskBadges task={task} />
        </Group>
      )}
    </WorkspaceLink>
  );
}
