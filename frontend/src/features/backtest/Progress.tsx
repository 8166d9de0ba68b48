import { Button, Group, Progress as Bar, Text } from "@mantine/core";

import { api } from "../../api/client";
import { useAction } from "../../api/queries";
import { useUser } from "../../api/session";
import { count } from "../../ui";
import type { Backtest } from "./types";

export function Progress({ run }: { run: Backtest }) {
  const user = useUser();
  const cancel = useAction(() => api.post(`/backtests/${run.id}/cancel`), { refresh: ["backtests"] });
  return (
    <Group wrap="nowrap">
      <Bar flex={1} value={(100 * run.done) / run.total} animated aria-label="Cases run" />
      <Text size="sm" c="dimmed">
        {count(run.done)} of {count(run.total)}
      </Text>
      {user.can("modeler") && !run.proposal && (
        <Button size="xs" variant="default" loading={cancel.isPending} onClick={() => cancel.mutate()}>
          Cancel
        </Button>
      )}
    </Group>
  );
}
