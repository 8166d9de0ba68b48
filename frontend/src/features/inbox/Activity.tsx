import { Anchor, Box, Button, FileButton, Group, Stack, Text, Textarea } from "@mantine/core";
import { IconPaperclip } from "@tabler/icons-react";
import { useRef } from "react";

import { api, apiUrl } from "../../api/client";
import { useAction } from "../../api/queries";
import type { TaskDetail } from "../../api/types";
import { PersonAvatar, Section, Time, useKept, Value } from "../../ui";
import type { Note } from "./types";

const FILE_BYTES = 10 * 1024 * 1024;

export function Activity({ task }: { task: TaskDetail }) {
  const able = task.can.includes("comment");
  if (!able && task.notes.length === 0) return null;
  return (
    <Section title="Comments and files">
      <Stack gap="sm">
        {task.notes.map((note) => (
          <NoteLine key={note.id} note={note} task={task} />
        ))}
        {able && <Composer task={task} />}
      </Stack>
    </Section>
  );
}

function deed({ kind, by, text }: Note): string {
  if (kind === "assigned") return text === by ? "claimed this task" : `handed this task to ${text}`;
  if (!by) return "released this task, as its holder could no longer do it";
  return kind === "released" ? "released this task" : kind === "file" ? "attached a file" : "commented";
}

function size(bytes: number): string {
  return bytes < 1000
    ? `${bytes} bytes`
    : bytes < 1e6
      ? `${Math.round(bytes / 1000)} kB`
      : `${(bytes / 1e6).toFixed(1)} MB`;
}

function NoteLine({ note, task }: { note: Note; task: TaskDetail }) {
  return (
    <Group gap="xs" align="flex-start" wrap="nowrap">
      <PersonAvatar name={note.by || "Kirto"} size={24} />
      <Box miw={0} pt={3}>
        <Text size="xs" c="dimmed">
          <Text span inherit fw={600} c="var(--mantine-color-text)">
            {note.by || "Kirto"}
          </Text>{" "}
          {deed(note)}
          {note.task !== task.id && ` in “${note.task_name}”`} <Time value={note.at} />
        </Text>
        {note.kind === "comment" && <Value value={note.text} />}
        {note.kind === "file" && (
          <Group gap={6}>
            <Anchor
              size="sm"
              href={apiUrl(`/cases/${task.case}/files/${note.sha256}`, { name: note.text })}
              download
              style={{ overflowWrap: "anywhere" }}
            >
              {note.text}
            </Anchor>
            <Text size="xs" c="dimmed" title={`SHA-256 on the record: ${note.sha256}`}>
              {size(note.size ?? 0)}
            </Text>
          </Group>
        )}
      </Box>
    </Group>
  );
}

function Composer({ task }: { task: TaskDetail }) {
  const [text, setText] = useKept<string>(`comment/${task.id}`);
  const resetFile = useRef<() => void>(null);
  const comment = useAction(() => api.post(`/tasks/${task.id}/comments`, { text }), {
    refresh: ["tasks"],
    onSuccess: () => setText(undefined),
  });
  const attach = useAction(
    async (file: File) => {
      resetFile.current?.();
      if (file.size > FILE_BYTES) throw new Error(`${file.name} is ${size(file.size)}; a file may be up to 10 MB.`);
      const body = new FormData();
      body.append("file", file);
      await api.post(`/tasks/${task.id}/files`, body);
    },
    { refresh: ["tasks"] },
  );
  return (
    <Stack gap="xs">
      <Textarea
        aria-label="Write a comment"
        placeholder="Write a comment. It goes on the case's record."
        rows={2}
        value={text ?? ""}
        onChange={(event) => setText(event.target.value || undefined)}
      />
      <Group justify="space-between">
        <FileButton resetRef={resetFile} onChange={(file) => file && attach.mutate(file)}>
          {(props) => (
            <Button
              {...props}
              variant="subtle"
              color="gray"
              size="xs"
              px={8}
              loading={attach.isPending}
              leftSection={<IconPaperclip size={14} />}
            >
              Attach a file
            </Button>
          )}
        </FileButton>
        <Button
          variant="default"
          size="xs"
          disabled={!text?.trim()}
          loading={comment.isPending}
          onClick={() => comment.mutate()}
        >
          Add comment
        </Button>
      </Group>
    </Stack>
  );
}
