import { Stack, Text } from "@mantine/core";

import type { Problem } from "../editing";
import { sentence } from "../gate";

/** What the server found wrong when the draft was last saved. */
export function Findings({ problems, lines }: { problems: Problem[]; lines?: boolean }) {
  if (!problems.length) return null;
  return (
    <Stack gap={4} role="alert">
      {problems.map(({ severity, message, line }, index) => (
        <Text key={index} size="xs" c={`var(--mantine-color-${severity === "error" ? "red" : "yellow"}-text)`}>
          {lines && line ? `Line ${line}: ${message}` : sentence(message)}
        </Text>
      ))}
    </Stack>
  );
}
