import { Button, Group, Modal, Select, Stack, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { IconUsers } from "@tabler/icons-react";
import { useState } from "react";
import { useLocation, useNavigate } from "react-router";

import { api, type Page, type Schemas } from "../../api/client";
import { useAction, useGet } from "../../api/queries";
import { useUser } from "../../api/session";
import type { TaskDetail } from "../../api/types";
import { Loaded, PersonAvatar } from "../../ui";
import { Snooze } from "./queue/Snooze";
import { TaskLink } from "./TaskLink";
import { whose } from "./TaskRow";

export function Assignment({ task }: { task: TaskDetail }) {
  const me = useUser().username;
  const [choosing, choice] = useDisclosure();
  const act = useAction((action: string) => api.post(`/tasks/${task.id}/${action}`), { refresh: ["tasks"] });
  const holder = whose(task, me);
  return (
    <Group gap="xs">
      <Group gap={6} mr={4} wrap="nowrap">
        {task.assignee ? (
          <PersonAvatar name={task.assignee} size={24} />
        ) : (
          <IconUsers size={16} color="var(--mantine-color-dimmed)" aria-hidden />
        )}
        <Text size="sm" c="dimmed" maw={220} truncate>
          {task.assignee ? "Assigned to" : "Open to"}{" "}
          {["You", "Anyone", "Operators", "Nobody", "An outsider"].includes(holder) ? holder.toLowerCase() : holder}
        </Text>
      </Group>
      {task.can.includes("claim") && (
        <Button size="xs" variant="default" loading={act.isPending} onClick={() => act.mutate("claim")}>
          Claim
        </Button>
      )}
      {task.can.includes("release") && (
        <Button size="xs" variant="default" loading={act.isPending} onClick={() => act.mutate("release")}>
          Release
        </Button>
      )}
      {task.can.includes("reassign") && (
        <Button size="xs" variant="default" onClick={choice.open}>
          Reassign
        </Button>
      )}
      <Snooze task={task} />
      {task.link && <TaskLink task={task} worksUntil={task.link.works_until} />}
      <Modal opened={choosing} onClose={choice.close} title="Reassign this task">
        <Reassign task={task} />
      </Modal>
    </Group>
  );
}

function Reassign({ task }: { task: TaskDetail }) {
  const navigate = useNavigate();
  const { search } = useLocation();
  const people = useGet<Page<Schemas["Person"]>>("people", `/tasks/${task.id}/reassign`);
  const [assignee, setAssignee] = useState<string | null>(null);
  const reassign = useAction(() => api.post(`/tasks/${task.id}/reassign`, { assignee }), {
    refresh: ["tasks"],
    done: `Handed to ${assignee}.`,
    onSuccess: () => void navigate(`/inbox${search}`, { flushSync: true }),
  });
  return (
    <Loaded query={people}>
      {({ results }) => (
        <Stack>
          <Select
            label="Hand it to"
            description="Only people who may do this task are listed."
            searchable
            limit={50}
            nothingFoundMessage="Nobody else can take it"
            data={results
              .filter(({ username }) => username !== task.assignee)
              .map(({ username, name }) => ({ value: username, label: name ? `${name} (${username})` : username }))}
            value={assignee}
            onChange={setAssignee}
          />
          <Group justify="flex-end">
            <Button disabled={!assignee} loading={reassign.isPending} onClick={() => reassign.mutate()}>
              Hand over
            </Button>
          </Group>
        </Stack>
      )}
    </Loaded>
  );
}
