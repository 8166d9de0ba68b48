import { Group, Progress as Bar, Text } from "@mantine/core";

import { count } from "../../ui";
import type { Run } from "./runs";

export function Progress({ run: { progress, tokens_used, token_cap } }: { run: Run }) {
  const done = progress.total - progress.pending;
  return (
    <Group>
      <Bar flex={1} miw={120} value={(100 * done) / progress.total} animated aria-label="Cases run" />
      <Text size="sm" c="dimmed">
        {count(done)} of {count(progress.total)} · {count(tokens_used)} of {count(token_cap)} tokens
      </Text>
    </Group>
  );
}
