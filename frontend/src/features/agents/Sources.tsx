import { Badge, Group, Stack, Text } from "@mantine/core";
import { IconPaperclip } from "@tabler/icons-react";

import type { EntryOf } from "../../api/record";

type Citation = EntryOf<"CitationsChecked">["citations"][number];

const VERDICTS: Record<Citation["verdict"], [label: string, color: string]> = {
  found: ["Found", "green"],
  not_found: ["Not in the file", "red"],
  unchecked: ["No text to check", "yellow"],
  uncited: ["Not cited", "yellow"],
};

/** The files that the model was shown with a prompt or a tool's result. */
export function ShownFiles({ files = [] }: { files?: { name: string }[] }) {
  return files.map(({ name }, at) => (
    <Group key={at} gap={4} wrap="nowrap">
      <IconPaperclip size={14} aria-label="File" role="img" style={{ flex: "none" }} />
      <Text size="xs" style={{ overflowWrap: "anywhere" }}>
        {name}
      </Text>
    </Group>
  ));
}

export function Citations({ citations }: { citations: Citation[] }) {
  return (
    <Stack gap="xs" role="list" aria-label="Citations" style={{ overflowWrap: "anywhere" }}>
      {citations.map(({ path, verdict, file, page, words }, at) => (
        <div key={at} role="listitem">
          <Group gap={6}>
            <Text size="sm" fw={600}>
              {path.join(".")}
            </Text>
            <Badge color={VERDICTS[verdict][1]}>{VERDICTS[verdict][0]}</Badge>
          </Group>
          {words && (
            <Text size="xs" c="dimmed">
              <q>{words}</q>
              {file && ` in ${file.name}`}
              {page && `, page ${page}`}
            </Text>
          )}
        </div>
      ))}
    </Stack>
  );
}
