/** Pinning a report to Home and getting it by mail. Either saves it first, if it is not saved yet. */
import { Alert, Button, Checkbox, Group, Modal, NativeSelect, Stack, Text, TextInput } from "@mantine/core";
import { IconPin, IconPinFilled } from "@tabler/icons-react";
import { type FormEvent, useState } from "react";

import { api, type Page, type Schemas } from "../../api/client";
import { useAction, useGet } from "../../api/queries";
import { useUser } from "../../api/session";
import { LOCALE } from "../../ui";
import { useSavedViews } from "../lists";
import { ZONE } from "./report";

type Followed = Schemas["FollowedReport"];

const SCHEDULES = [
  { value: "never", label: "Never" },
  { value: "day", label: "Every day" },
  { value: "week", label: "Every Monday" },
  { value: "month", label: "On the first of each month" },
  { value: "quarter", label: "On the first of each quarter" },
  { value: "year", label: "On the first of each year" },
];
const HOURS = Array.from({ length: 24 }, (_, hour) => ({
  value: String(hour),
  label: new Date(2030, 0, 1, hour).toLocaleTimeString(LOCALE, { timeStyle: "short" }),
}));

export function useFollowed(): Followed[] {
  return useGet<Page<Followed>>("views", "/reports/followed").data?.results ?? [];
}

function Choices({ view, followed, onDone }: { view?: number; followed?: Followed; onDone: () => void }) {
  const { email, username } = useUser();
  const { query, views } = useSavedViews("reports");
  const [name, setName] = useState("");
  const [pinned, setPinned] = useState(followed?.pinned ?? true);
  const [every, setEvery] = useState(followed?.every ?? "never");
  const [hour, setHour] = useState(String(followed?.hour ?? 8));
  const taken = view === undefined && views.some((each) => each.owner === username && each.name === name.trim());
  const save = useAction(
    async () => {
      const id = view ?? (await api.post<Schemas["SavedView"]>("/views", { list: "reports", name, query })).id;
      await api.patch(`/views/${id}/following`, { pinned, every, hour: Number(hour), zone: ZONE });
    },
    { refresh: ["views"], done: "Your choices are saved", quiet: true, onSuccess: onDone },
  );
  function submit(event: FormEvent) {
    event.preventDefault();
    if (!taken) save.mutate();
  }
  const failure = save.error?.message ?? followed?.failure;
  return (
    <Stack component="form" gap="sm" onSubmit={submit}>
      {view === undefined && (
        <TextInput
          label="Name"
          required
          maxLength={80}
          data-autofocus
          value={name}
          error={taken && !save.isPending && "You have another report of this name."}
          onChange={(event) => setName(event.target.value)}
        />
      )}
      <Checkbox label="Show it on Home" checked={pinned} onChange={(event) => setPinned(event.target.checked)} />
      <Group gap="xs" align="flex-end">
        <NativeSelect
          label="Mail it to me"
          flex={1}
          data={SCHEDULES}
          value={every}
          onChange={(event) => setEvery(event.target.value)}
        />
        {every !== "never" && (
          <NativeSelect label="At" data={HOURS} value={hour} onChange={(event) => setHour(event.target.value)} />
        )}
      </Group>
      {every !== "never" && email && (
        <Text size="xs" c="dimmed">
          It goes to {email} with a workbook, and counts what you may see when it is sent. A period such as “Last month”
          moves on with each mail.
        </Text>
      )}
      {failure && <Alert color="red">{failure}</Alert>}
      <Group justify="flex-end">
        <Button type="submit" loading={save.isPending}>
          Save
        </Button>
      </Group>
    </Stack>
  );
}

export function Follow() {
  const [opened, setOpened] = useState(false);
  const { alike } = useSavedViews("reports");
  const followed = useFollowed().find((each) => alike.some(({ id }) => id === each.view));
  const Pin = followed ? IconPinFilled : IconPin;
  const kept = followed && [followed.pinned && "On Home", followed.every && "By mail"].filter(Boolean).join(" · ");
  return (
    <>
      <Button leftSection={<Pin size={16} aria-hidden />} onClick={() => setOpened(true)}>
        {kept ?? "Pin or mail"}
      </Button>
      <Modal opened={opened} onClose={() => setOpened(false)} title="Pin or mail this report">
        <Choices view={followed?.view ?? alike[0]?.id} followed={followed} onDone={() => setOpened(false)} />
      </Modal>
    </>
  );
}
