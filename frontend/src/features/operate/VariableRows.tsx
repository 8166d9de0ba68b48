import { ActionIcon, Autocomplete, Button, Group, Input, NativeSelect, Stack, Textarea } from "@mantine/core";
import { IconPlus, IconX } from "@tabler/icons-react";

import { isFileType, RowFiles } from "../../ui";
import { BLANK, type Entry, entryOf, KINDS, read } from "./entries";

export function ValueFields({
  entry,
  label,
  onChange,
}: {
  entry: Entry;
  label: string;
  onChange: (entry: Entry) => void;
}) {
  const value = { flex: 1, "aria-label": `Value of ${label}` };
  return (
    <>
      <NativeSelect
        w={116}
        aria-label={`Type of ${label}`}
        data={KINDS}
        value={entry.kind}
        onChange={(event) => onChange({ ...entry, kind: event.target.value as Entry["kind"] })}
      />
      {isFileType(entry.kind) ? (
        <RowFiles
          label={value["aria-label"]}
          type={entry.kind}
          text={entry.text}
          onChange={(text) => onChange({ ...entry, text })}
        />
      ) : entry.kind === "Yes or no" ? (
        <NativeSelect
          {...value}
          data={[
            { value: "false", label: "No" },
            { value: "true", label: "Yes" },
          ]}
          value={String(entry.text === "true")}
          onChange={(event) => onChange({ ...entry, text: event.target.value })}
        />
      ) : (
        <Textarea
          {...value}
          autosize
          maxRows={8}
          placeholder="Value"
          error={(entry.text || entry.name) && read(entry).error}
          value={entry.text}
          onChange={(event) => onChange({ ...entry, text: event.target.value })}
        />
      )}
    </>
  );
}

type Props = { label: string; entries: Entry[]; onChange: (entries: Entry[]) => void; known?: Record<string, unknown> };

/** Choosing one of the `known` variables fills in its present value. */
export function VariableRows({ label, entries, onChange, known = {} }: Props) {
  const set = (index: number, entry: Entry) => onChange(entries.with(index, entry));
  const problem = ({ name, text }: Entry, index: number) =>
    name.trim()
      ? entries.findIndex((other) => other.name.trim() === name.trim()) < index && "Named twice"
      : text && "Give it a name";
  return (
    <Stack gap={6} role="group" aria-label={label}>
      {entries.length > 0 && <Input.Label labelElement="div">{label}</Input.Label>}
      {entries.map((entry, index) => (
        <Group key={index} gap={6} align="flex-start" wrap={isFileType(entry.kind) ? "wrap" : "nowrap"}>
          <Autocomplete
            w={170}
            aria-label={`Name of variable ${index + 1}`}
            placeholder="Name"
            data={Object.keys(known)}
            error={problem(entry, index)}
            value={entry.name}
            onChange={(name) =>
              set(index, !entry.text && Object.hasOwn(known, name) ? entryOf(name, known[name]) : { ...entry, name })
            }
          />
          <ValueFields entry={entry} label={`variable ${index + 1}`} onChange={(changed) => set(index, changed)} />
          <ActionIcon
            variant="subtle"
            color="gray"
            size="input-sm"
            aria-label={`Remove variable ${index + 1}`}
            onClick={() => onChange(entries.toSpliced(index, 1))}
          >
            <IconX size={15} aria-hidden />
          </ActionIcon>
        </Group>
      ))}
      <Button
        variant="subtle"
        size="compact-sm"
        w="fit-content"
        leftSection={<IconPlus size={14} />}
        onClick={() => onChange([...entries, BLANK])}
      >
        {entries.length ? "Another variable" : "Set a variable"}
      </Button>
    </Stack>
  );
}
