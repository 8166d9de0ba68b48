import { Alert, Button, Group, Modal, NativeSelect, Stack, Text, Textarea, TextInput } from "@mantine/core";
import { type FormEvent, useState } from "react";

import { isObject, toJson } from "../../api/json";
import { humanize, typedNumber } from "../../ui";
import { type Row, variablesOf } from "../forms";

type Field = {
  name: string;
  label: string;
  description?: string;
  required: boolean;
  type: Row["type"];
  whole: boolean;
  choices?: unknown[];
  initial: string;
};

const TYPES: Record<string, Row["type"]> = { string: "Text", number: "Number", integer: "Number" };
const text = (value: unknown) => (typeof value === "string" ? value : undefined);
const shown = (value: unknown) =>
  typeof value === "boolean" ? (value ? "Yes" : "No") : (text(value) ?? toJson(value));

/** The top-level properties of a JSON Schema. One that is no text, number or choice is typed as JSON. */
export function fieldsOf(schema: unknown): Field[] {
  if (!isObject(schema) || !isObject(schema.properties)) return [];
  const required: unknown[] = Array.isArray(schema.required) ? schema.required : [];
  return Object.entries(schema.properties).map(([name, given]) => {
    const own = isObject(given) ? given : {};
    // An optional property is often written as a choice between its type and null.
    const options = (Array.isArray(own.anyOf) ? own.anyOf : [own]).filter(isObject);
    const types = options.flatMap((each) => each.type).filter((each) => each !== "null");
    const kind = types.length === 1 ? String(types[0]) : "";
    const choices = Array.isArray(own.enum) ? own.enum : kind === "boolean" ? [true, false] : undefined;
    const type = choices ? "JSON" : (TYPES[kind] ?? "JSON");
    const preset = own.default ?? undefined;
    return {
      name,
      label: text(own.title) ?? humanize(name),
      description: text(own.description),
      required: required.includes(name),
      type,
      whole: kind === "integer",
      choices,
      initial: preset === undefined ? "" : (type === "Text" ? shown : type === "Number" ? typedNumber : toJson)(preset),
    };
  });
}

type Props = {
  title: string;
  fields: Field[];
  onSubmit: (values: Record<string, unknown>) => Promise<unknown>;
  onClose: () => void;
};

/** A tool's schema as a form. An optional field that is left empty is not sent. */
export function ArgumentsDialog({ title, fields, onSubmit, onClose }: Props) {
  const [texts, setTexts] = useState(fields.map(({ initial }) => initial));
  const [failure, setFailure] = useState<string>();
  const [busy, setBusy] = useState(false);

  async function submit(event: FormEvent) {
    event.preventDefault();
    setBusy(true);
    try {
      const filled = fields.map((field, index) => ({ ...field, text: texts[index] })).filter((row) => row.text);
      const values = variablesOf(filled);
      const broken = filled.find((row) => row.whole && /\.\d*[1-9]/.test(String(values[row.name])));
      if (broken) throw new Error(`${broken.name} must be a whole number.`);
      await onSubmit(values);
      onClose();
    } catch (error) {
      setFailure((error as Error).message);
      setBusy(false);
    }
  }

  function input({ name, label, description, required, type, whole, choices }: Field, index: number) {
    const props = {
      label,
      description,
      required,
      value: texts[index],
      onChange: (event: { target: { value: string } }) => setTexts(texts.with(index, event.target.value)),
    };
    if (choices) {
      const options = choices.map((choice) => ({ value: toJson(choice), label: shown(choice) }));
      return <NativeSelect key={name} {...props} data={[{ value: "", label: "" }, ...options]} />;
    }
    if (type === "Number") return <TextInput key={name} {...props} inputMode={whole ? "numeric" : "decimal"} />;
    return <Textarea key={name} {...props} autosize maxRows={8} placeholder={type === "JSON" ? "JSON" : undefined} />;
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
          <Text size="sm" c="dimmed">
            The item is run with what you give here.
          </Text>
          {fields.map(input)}
          {failure && <Alert color="red">{failure}</Alert>}
          <Group gap="xs" justify="flex-end">
            <Button variant="default" onClick={onClose}>
              Cancel
            </Button>
            <Button type="submit" loading={busy}>
              Plan
            </Button>
          </Group>
        </Stack>
      </form>
    </Modal>
  );
}
