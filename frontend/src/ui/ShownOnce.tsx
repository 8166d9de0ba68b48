import { Button, Code, CopyButton, Group, Stack, Text } from "@mantine/core";
import { IconCheck, IconCopy } from "@tabler/icons-react";
import type { ReactNode } from "react";

/** A token, key or link that the server will not show again. */
export function ShownOnce({ value, children }: { value: string; children?: ReactNode }) {
  return (
    <Stack gap="sm">
      <Text size="sm">{children ?? "Copy it now. It is not shown again."}</Text>
      <Code
        block
        data-testid="shown-once"
        style={{ whiteSpace: "pre-wrap", wordBreak: "break-all", userSelect: "all" }}
      >
        {value}
      </Code>
      <Group justify="flex-end">
        <CopyButton value={value}>
          {({ copied, copy }) => (
            <Button onClick={copy} leftSection={copied ? <IconCheck size={16} /> : <IconCopy size={16} />}>
              {copied ? "Copied" : "Copy"}
            </Button>
          )}
        </CopyButton>
      </Group>
    </Stack>
  );
}
