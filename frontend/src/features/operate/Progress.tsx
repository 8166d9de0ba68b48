import { Anchor, Button, Group, Progress as Bar, Stack, Text } from "@mantine/core";
import { modals } from "@mantine/modals";
import { Link } from "react-router";

import type { Query, Schemas } from "../../api/client";
import { useGet, useList } from "../../api/queries";
import { count, ListStates } from "../../ui";

export type Batch = Schemas["Batch"];

/** A step that was tried again is done only once its call has come back and the case has gone on. */
export function Progress({ batch }: { batch: Batch }) {
  const { total, refused, failed_again: failed, under_way: underWay } = batch;
  const done = batch.done - failed - underWay;
  const others = { "failed again": failed, refused, "under way": underWay };
  const told = Object.entries(others).map(([words, number]) => (number ? `, ${count(number)} ${words}` : ""));
  const over = batch.finished_at && !underWay;
  return (
    <Stack gap={4}>
      <Bar.Root>
        <Bar.Section value={(100 * done) / total} color={over ? "green" : undefined} aria-label="Done" />
        <Bar.Section value={(100 * (refused + failed)) / total} color="red" aria-label="Refused or failed again" />
      </Bar.Root>
      <Text size="xs" c="dimmed" role="status">
        {count(done)} of {count(total)} done{told.join("")}
        {!over && "…"}
      </Text>
    </Stack>
  );
}

function Items({ batch, where }: { batch: Batch; where: Query }) {
  const items = useList<Schemas["BatchItem"]>("batches", `/batches/${batch.id}/items`, where);
  return (
    <ListStates list={items} empty={null}>
      {items.rows.map((item, index) => (
        <Text key={index} size="sm" style={{ overflowWrap: "anywhere" }}>
          <Anchor component={Link} to={`/cases/${item.case}`} underline="always" onClick={() => modals.closeAll()}>
            {item.business_key || `Case ${item.case.slice(0, 8)}`}
          </Anchor>
          : {item.status === "refused" ? item.detail || "refused" : item.outcome}
        </Text>
      ))}
    </ListStates>
  );
}

/** The cases that were refused, or that failed again. */
export function Setbacks({ batch }: { batch: Batch }) {
  return (
    <Stack gap={4}>
      {batch.refused > 0 && <Items batch={batch} where={{ status: "refused" }} />}
      {batch.failed_again > 0 && <Items batch={batch} where={{ outcome: "failed again" }} />}
    </Stack>
  );
}

/** A batch that has just been started, in its dialog. */
export function Following({ started }: { started: Batch }) {
  const batch = useGet<Batch>("batches", `/batches/${started.id}`).data ?? started;
  const over = batch.finished_at && !batch.under_way;
  return (
    <Stack>
      <Progress batch={batch} />
      <Setbacks batch={batch} />
      <Group justify="space-between">
        <Text size="xs" c="dimmed">
          {!over && "It goes on if you close this, and is listed under Bulk actions."}
        </Text>
        <Button variant={over ? "filled" : "default"} onClick={() => modals.closeAll()}>
          {over ? "Done" : "Close"}
        </Button>
      </Group>
    </Stack>
  );
}
