import { Button, Group, Modal, Stack, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";

import { api, type Schemas } from "../../api/client";
import { useAction } from "../../api/queries";
import type { TaskDetail } from "../../api/types";
import { ShownOnce, Time } from "../../ui";

type Props = { task: TaskDetail; worksUntil: string | null };

/** Whether an outsider can answer the task, and a new link for when a mail went astray. */
export function TaskLink({ task, worksUntil }: Props) {
  const [opened, dialog] = useDisclosure();
  return (
    <>
      {task.can.includes("reassign") && (
        <Button size="xs" variant="default" onClick={dialog.open}>
          New link
        </Button>
      )}
      <Text size="sm" c="dimmed">
        {worksUntil ? (
          <>
            Its link works until <Time value={worksUntil} format="full" />.
          </>
        ) : (
          "No link opens it now."
        )}
      </Text>
      <Modal opened={opened} onClose={dialog.close} title="A new link to this task">
        <NewLink task={task} />
      </Modal>
    </>
  );
}

function NewLink({ task }: { task: TaskDetail }) {
  const make = useAction(() => api.post<Schemas["MadeLink"]>(`/tasks/${task.id}/link`), { refresh: ["tasks"] });
  if (make.data)
    return (
      <ShownOnce value={make.data.url}>
        Copy it now, as it is not shown again. It works once, until <Time value={make.data.expires_at} format="full" />.
      </ShownOnce>
    );
  return (
    <Stack>
      <Text size="sm">
        Whoever has the link can answer this task with no account, and its earlier links stop working. The record says
        that you made it, and you count as having done the task.
      </Text>
      <Group justify="flex-end">
        <Button loading={make.isPending} onClick={() => make.mutate()}>
          Make the link
        </Button>
      </Group>
    </Stack>
  );
}
