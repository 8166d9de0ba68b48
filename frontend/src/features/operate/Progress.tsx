import { Anchor, Button, Group, Progress as Bar, Stack, Text } from "@mantine/core";
import { modals } from "@mantine/modals";
import { Link } from "react-router";

import type { Schemas } from "../../api/client";
import { useGet, useList } from "../../api/queries";
import { count, ListStates } from "../../ui";

export type Batch = Schemas["Batch"];

export function Progress({ batch }: { batch: Batch }) {
  const { total, done, refused } = batch;
  return (
    <Stack gap={4}>
      <Bar.Root>
        <Bar.Section value={(100 * done) / total} color={batch.finished_at ? "green" : undefined} aria-label="Done" />
        <Bar.Section value={(100 * refused) / total} color="red" aria-label="Refused" />
      </Bar.Root>
      <Text size="xs" c="dimmed" role="status">
        {count(done)} of {count(total)} done{refused > 0 && `, ${count(refused)} refused`}
        {!batch.finished_at && "…"}
      </Text>
    </Stack>
  );
}

export function Refusals({ batch }: { batch: Batch }) {
  const items = useList<Schemas["BatchItem"]>("batches", `/batches/${batch.id}/items`, { status: "refused" });
  return (
    <Stack gap={4}>
      <ListStates list={items} empty={null}>
        {items.rows.map((item, index) => (
          <Text key={index} size="sm">
            <Anchor component={Link} to={`/cases/${item.case}`} underline="always" onClick={() => modals.closeAll()}>
              Case {item.case.slice(0, 8)}
            </Anchor>
            : {item.detail}
          </Text>
        ))}
      </ListStates>
    </Stack>
  );
}

/** A batch that has just been started, in its dialog. */
export function Following({ started }: { started: Batch }) {
  const batch = useGet<Batch>("batches", `/batches/${started.id}`).data ?? started;
  return (
    <Stack>
      <Progress batch={batch} />
      {batch.refused > 0 && <Refusals batch={batch} />}
      <Group justify="space-between">
        <Text size="xs" c="dimmed">
          {!batch.finished_at && "It goes on if you close this, and is listed under Bulk actions."}
        </Text>
        <Button variant={batch.finished_at ? "filled" : "default"} onClick={() => modals.closeAll()}>
          {batch.finished_at ? "Done" : "Close"}
        </Button>
      </Group>
    </Stack>
  );
}
