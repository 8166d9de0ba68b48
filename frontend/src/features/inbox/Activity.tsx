import { Anchor, Box, Button, FileButton, Group, Stack, Text } from "@mantine/core";
import { IconPaperclip } from "@tabler/icons-react";
import { useRef, useState } from "react";

import { api, apiUrl } from "../../api/client";
import { isObject } from "../../api/json";
import { useAction } from "../../api/queries";
import { useSession } from "../../api/session";
import type { TaskDetail } from "../../api/types";
import { fileSize, PersonAvatar, Section, Time, useKept, Value } from "../../ui";
import { CommentBox } from "./queue/CommentBox";
import type { Note } from "./types";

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

/** The notes say who was given the task before, but not whom the model named for it. */
function deed({ id, kind, by, text }: Note, notes: Note[]): string {
  const earlier = notes.slice(
    0,
    notes.findIndex((note) => note.id === id),
  );
  const last = earlier.findLast((note) => note.kind === "assigned" || note.kind === "released");
  const from = last?.kind === "assigned" && last.text !== by ? ` over from ${last.text}` : "";
  if (kind === "assigned") return text === by ? `took this task${from}` : `handed this task to ${text}`;
  if (!by) return "released this task, as its holder could no longer do it";
  return kind === "released" ? "released this task" : kind === "file" ? "attached a file" : "commented";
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
          {deed(note, task.notes)}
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
              {fileSize(note.size ?? 0)}
            </Text>
          </Group>
        )}
      </Box>
    </Group>
  );
}

/** Whether a form, or a group in it, has a box that is called a comment. */
function asksForComment(part: unknown): boolean {
  if (!isObject(part)) return false;
  return Array.isArray(part.components) ? part.components.some(asksForComment) : /comment/i.test(String(part.label));
}

function Composer({ task }: { task: TaskDetail }) {
  const [text, setText] = useKept<string>(`comment/${task.id}`);
  // Beside a form's own comment, a second open box would leave people guessing which one counts.
  const [writing, setWriting] = useState(!!text || !asksForComment(task.form));
  const limit = useSession().data?.max_file_bytes ?? Infinity;
  const resetFile = useRef<() => void>(null);
  const comment = useAction(() => api.post(`/tasks/${task.id}/comments`, { text }), {
    refresh: ["tasks"],
    onSuccess: () => setText(undefined),
  });
  const attach = useAction(
    async (file: File) => {
      resetFile.current?.();
      if (file.size > limit)
        throw new Error(`${file.name} is ${fileSize(file.size)}; a file may be up to ${fileSize(limit)}.`);
      const body = new FormData();
      body.append("file", file);
      await api.post(`/tasks/${task.id}/files`, body);
    },
    { refresh: ["tasks"] },
  );
  return (
    <Stack gap="xs">
      {writing && (
        <CommentBox
          task={task.id}
          aria-label="Write a comment"
          placeholder="Write to your colleagues, and tell one with @. It goes on the case's record."
          description={text?.trim() && task.can.includes("complete") && "Completing the task adds this comment too."}
          inputWrapperOrder={["input", "description"]}
          rows={2}
          value={text ?? ""}
          onChange={(typed) => setText(typed || undefined)}
        />
      )}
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
          disabled={writing && !text?.trim()}
          loading={comment.isPending}
          onClick={() => (writing ? comment.mutate() : setWriting(true))}
        >
          {writing ? "Add comment" : "Write to colleagues"}
        </Button>
      </Group>
    </Stack>
  );
}
