import { ActionIcon, Alert, Button, Group, Modal, SegmentedControl, Stack, Text, TextInput } from "@mantine/core";
import { IconPlus, IconTrash } from "@tabler/icons-react";
import { type FormEvent, useState } from "react";

import { isNumber, isObject, toJson } from "../../api/json";
import { fileTypeOf, isFileType, typedNumber, useIsUploading } from "../../ui";
import { type Row, TypedValue, variablesOf } from "../forms";

function rowOf(name: string, value: unknown): Row {
  if (value === undefined || typeof value === "string") return { name, type: "Text", text: value ?? "" };
  if (typeof value === "boolean") return { name, type: "Yes or no", text: value ? "Yes" : "No" };
  if (isNumber(value)) return { name, type: "Number", text: typedNumber(value) };
  return { name, type: fileTypeOf(value) ?? "JSON", text: toJson(value) };
}

type Props = {
  title: string;
  note?: string;
  action: string;
  initial?: unknown;
  /** The value must be a set of named fields. */
  fieldsOnly?: boolean;
  onSubmit: (value: unknown) => Promise<unknown>;
  onClose: () => void;
};

/** Asks for one value, or for named fields. A refusal is shown here, so nothing typed is lost. */
export function ValueDialog({ title, note, action, initial, fieldsOnly, onSubmit, onClose }: Props) {
  const structured = isObject(initial) && !fileTypeOf(initial);
  const uploading = useIsUploading();
  const [named, setNamed] = useState(structured || !!fieldsOnly);
  const [fields, setFields] = useState(
    structured ? Object.entries(initial).map(([name, value]) => rowOf(name, value)) : [rowOf("", undefined)],
  );
  const [single, setSingle] = useState(rowOf("The value", structured ? undefined : initial));
  const [failure, setFailure] = useState<string>();
  const [busy, setBusy] = useState(false);

  async function submit(event: FormEvent) {
    event.preventDefault();
    setBusy(true);
    try {
      await onSubmit(named ? variablesOf(fields) : variablesOf([single])[single.name]);
      onClose();
    } catch (error) {
      setFailure((error as Error).message);
      setBusy(false);
    }
  }

  return (
    <Modal
      opened
      onClose={onClose}
      title={title}
      size="lg"
      closeOnClickOutside={false}
      closeButtonProps={{ "aria-label": "Close" }}
    >
      <form onSubmit={(event) => void submit(event)}>
        <Stack gap="sm">
          {note && (
            <Text size="sm" c="dimmed">
              {note}
            </Text>
          )}
          {!fieldsOnly && (
            <SegmentedControl
              size="xs"
              w="fit-content"
              data={["One value", "Several fields"]}
              value={named ? "Several fields" : "One value"}
              onChange={(choice) => setNamed(choice !== "One value")}
            />
          )}
          {named ? (
            fields.map((row, index) => (
              <Group key={index} gap={6} wrap={isFileType(row.type) ? "wrap" : "nowrap"}>
                <TextInput
                  aria-label="Name"
                  placeholder="Name"
                  flex={1}
                  value={row.name}
                  onChange={(event) => setFields(fields.with(index, { ...row, name: event.target.value }))}
                />
                <TypedValue row={row} onChange={(changed) => setFields(fields.with(index, changed))} />
                <ActionIcon
                  variant="subtle"
                  color="gray"
                  aria-label="Remove this field"
                  onClick={() => setFields(fields.toSpliced(index, 1))}
                >
                  <IconTrash size={16} />
                </ActionIcon>
              </Group>
            ))
          ) : (
            <Group gap={6} wrap={isFileType(single.type) ? "wrap" : "nowrap"}>
              <TypedValue row={single} onChange={setSingle} />
            </Group>
          )}
          {failure && <Alert color="red">{failure}</Alert>}
          <Group gap="xs">
            {named && (
              <Button
                variant="subtle"
                size="xs"
                leftSection={<IconPlus size={14} />}
                onClick={() => setFields([...fields, rowOf("", undefined)])}
              >
                Add a field
              </Button>
            )}
            <Button variant="default" ml="auto" onClick={onClose}>
              Cancel
            </Button>
            <Button type="submit" loading={busy} disabled={uploading}>
              {action}
            </Button>
          </Group>
        </Stack>
      </form>
    </Modal>
  );
}
