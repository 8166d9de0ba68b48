import { Badge, Box, Button, Group, Paper, Stack, Text } from "@mantine/core";

import type { Schemas } from "../../api/client";
import { isObject, toJson } from "../../api/json";

export type ToolDifference = Schemas["ToolDifference"];

const WORDS: Record<string, { badge: string; action: string }> = {
  changed: { badge: "Changed on the server", action: "Approve change" },
  unpinned: { badge: "Not pinned yet", action: "Pin definition" },
  removed: { badge: "Not on the server", action: "Remove tool" },
};

/** Each value in a definition, by its path. */
function leaves(value: unknown, path: string[] = []): [string, string][] {
  if (isObject(value) && Object.keys(value).length > 0)
    return Object.entries(value).flatMap(([name, inner]) => leaves(inner, [...path, name]));
  return path.length
    ? [
        [
          path.join(" › ").replace("inputSchema › properties", "argument").replace("inputSchema", "arguments"),
          typeof value === "string" ? value : toJson(value),
        ],
      ]
    : [];
}

function Line({ sign, color, text }: { sign: string; color: string; text?: string }) {
  if (text === undefined) return null;
  return (
    <Box
      fz="xs"
      px={6}
      py={2}
      bg={`var(--mantine-color-${color}-light)`}
      style={{ whiteSpace: "pre-wrap", overflowWrap: "anywhere" }}
    >
      {sign} {text}
    </Box>
  );
}

export function Difference({ difference, onApprove }: { difference: ToolDifference; onApprove?: () => void }) {
  const words = WORDS[difference.change];
  const [pinned, served] = [new Map(leaves(difference.pinned)), new Map(leaves(difference.served))];
  const paths = [...new Set([...pinned.keys(), ...served.keys()])].filter(
    (path) => path !== "name" && pinned.get(path) !== served.get(path),
  );
  return (
    <Paper withBorder p="sm">
      <Stack gap={6}>
        <Group justify="space-between">
          <Text size="sm" fw={600} ff="monospace">
            {difference.tool}
          </Text>
          <Badge color="yellow">{words?.badge}</Badge>
        </Group>
        {difference.served &&
          paths.map((path) => (
            <div key={path}>
              <Text size="xs" c="dimmed">
                {path}
              </Text>
              <Line sign="−" color="red" text={pinned.get(path)} />
              <Line sign="+" color="green" text={served.get(path)} />
            </div>
          ))}
        {onApprove && (
          <Button variant="default" size="xs" w="fit-content" onClick={onApprove}>
            {words?.action}
          </Button>
        )}
      </Stack>
    </Paper>
  );
}
