import { Button, Group, Menu, Modal, Stack } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { type FormEvent, use, useState } from "react";
import { useLocation } from "react-router";

import { api, type Schemas } from "../../../api/client";
import { showDone, useAction } from "../../../api/queries";
import type { TaskDetail } from "../../../api/types";
import { DateInput, LOCALE, useGoTo } from "../../../ui";
import { NextTask } from "./next";

const MORNING = 8;

function morningIn(days: number): Date {
  const now = new Date();
  return new Date(now.getFullYear(), now.getMonth(), now.getDate() + days, MORNING);
}

const CHOICES: Record<string, () => Date> = {
  "For three hours": () => new Date(Date.now() + 3 * 3_600_000),
  "Until tomorrow": () => morningIn(1),
  "Until Monday": () => morningIn((8 - new Date().getDay()) % 7 || 7),
};

export function Snooze({ task }: { task: TaskDetail }) {
  const [choosing, choice] = useDisclosure();
  const [day, setDay] = useState("");
  const [next, goTo, { search }] = [use(NextTask), useGoTo(), useLocation()];
  const path = `/tasks/${task.id}/snooze`;
  const wake = useAction(() => api.delete(path), { refresh: ["tasks"] });
  const snooze = useAction(
    async (asked: Date) => {
      const until = new Date((await api.put<Schemas["Snoozing"]>(path, { until: asked.toISOString() })).until);
      const when = until.toLocaleString(LOCALE, { dateStyle: "medium", timeStyle: "short" });
      showDone(`Snoozed until ${when}${until < asked ? ", when it falls due" : ""}.`);
    },
    { refresh: ["tasks"], onSuccess: () => goTo(next ?? { to: `/inbox${search}` }) },
  );

  function submit(event: FormEvent) {
    event.preventDefault();
    const until = new Date(`${day}T00:00`);
    until.setHours(MORNING);
    snooze.mutate(until);
  }

  if (task.snoozed_until)
    return (
      <Button size="xs" variant="default" loading={wake.isPending} onClick={() => wake.mutate()}>
        End the snooze
      </Button>
    );
  if (!task.can.includes("complete")) return null;
  return (
    <>
      <Menu position="bottom-end" shadow="md" withInitialFocusPlaceholder={false}>
        <Menu.Target>
          <Button size="xs" variant="default" loading={snooze.isPending}>
            Snooze
          </Button>
        </Menu.Target>
        <Menu.Dropdown>
          {Object.entries(CHOICES).map(([label, until]) => (
            <Menu.Item key={label} onClick={() => snooze.mutate(until())}>
              {label}
            </Menu.Item>
          ))}
          <Menu.Item onClick={choice.open}>Until another day</Menu.Item>
        </Menu.Dropdown>
      </Menu>
      <Modal opened={choosing} onClose={choice.close} title="Snooze this task">
        <form onSubmit={submit}>
          <Stack>
            <DateInput
              label="Until the morning of"
              description="It leaves only your own lists, and comes back sooner if it falls due."
              required
              data-autofocus
              value={day}
              onChange={setDay}
            />
            <Group justify="flex-end">
              <Button type="submit" loading={snooze.isPending}>
                Snooze
              </Button>
            </Group>
          </Stack>
        </form>
      </Modal>
    </>
  );
}
