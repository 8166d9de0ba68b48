import { Box, Group, Text } from "@mantine/core";

import type { Schemas } from "../../api/client";
import { count } from "../../ui";
import { interval, percent } from "./figures";

const at = (share: number) => `${100 * share}%`;

/** The share with its 95% interval. The bar runs from 0 to 100%, and its line marks the `threshold`. */
export function Agreement({ of, threshold }: { of: Schemas["Agreement"]; threshold?: number }) {
  if (!of.reviewed)
    return (
      <Text size="sm" c="dimmed">
        No reviews
      </Text>
    );
  return (
    <div>
      <Group gap="xs" wrap="nowrap">
        <Text size="sm" fw={600} w={46} flex="none">
          {percent(of.agreed / of.reviewed)}
        </Text>
        <Box pos="relative" w={140} h={8} bdrs={4} bg="var(--hover)" aria-hidden>
          <Box pos="absolute" h={8} bdrs={4} left={at(of.low)} w={at(of.high - of.low)} miw={2} bg="indigo.4" />
          {threshold && <Box pos="absolute" top={-3} h={14} w={2} left={at(threshold)} bg="gray.6" />}
        </Box>
      </Group>
      <Text size="xs" c="dimmed">
        {count(of.agreed)} of {count(of.reviewed)} · {interval(of)}
      </Text>
    </div>
  );
}
