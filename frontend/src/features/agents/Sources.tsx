import { Badge, Group, Stack, Text } from "@mantine/core";

import type { FileValue } from "../../api/files";
import type { EntryOf } from "../../api/record";
import { FileCard } from "../../ui";

type Citation = EntryOf<"CitationsChecked">["citations"][number];

const VERDICTS: Record<Citation["verdict"], [label: string, color: string]> = {
  found: ["Found", "green"],
  not_found: ["Not in the file", "red"],
  unchecked: ["No text to check", "yellow"],
  uncited: ["Not cited", "yellow"],
};

/** The files that the model was shown with a prompt or a tool's result. */
export function ShownFiles({ files = [] }: { files?: FileValue[] }) {
  return files.map((file, at) => <FileCard key={at} file={file} />);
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
