import { Checkbox, Group, NativeSelect, Stack, TagsInput, Text, TextInput } from "@mantine/core";

import { type Fields, fieldsOf, merged, namesOf, textOf } from "./file";
import { AddButton, RemoveButton } from "./RowButtons";
import { useRows } from "./useRows";

type Row = { name: string; required: boolean; schema: Fields };

const KINDS = [
  { value: "string", label: "Text" },
  { value: "number", label: "Number" },
  { value: "integer", label: "Whole number" },
  { value: "boolean", label: "Yes or no" },
  { value: "choice", label: "One of" },
  { value: "array", label: "List" },
  { value: "object", label: "Object" },
];

function kindOf(schema: Fields): string {
  if (Array.isArray(schema.enum)) return namesOf(schema.enum).length === schema.enum.length ? "choice" : "";
  return KINDS.find((kind) => kind.value === schema.type)?.value ?? "";
}

function ofKind(kind: string, before: Fields): Fields {
  const shape =
    kind === "choice" ? { type: "string", enum: [] } : kind === "array" ? { type: kind, items: {} } : { type: kind };
  return merged(shape, { description: textOf(before.description) });
}

/** A schema has one field of a name, so a later row must not take an earlier one's place. */
function isRepeated(rows: Row[], index: number): boolean {
  const name = rows[index].name.trim();
  return name !== "" && rows.slice(0, index).some((row) => row.name.trim() === name);
}

function schemaOf(rows: Row[], before: Fields): Fields | undefined {
  const named = rows.filter((row, index) => row.name.trim() && !isRepeated(rows, index));
  if (named.length === 0) return undefined;
  return {
    ...(Object.keys(before).length ? before : { type: "object", additionalProperties: false }),
    properties: Object.fromEntries(named.map((row) => [row.name.trim(), row.schema])),
    required: [...new Set(named.filter((row) => row.required).map((row) => row.name.trim()))],
  };
}

/** The top-level fields of a JSON Schema. Whatever else the schema says is kept, and edited as JSON. */
export function SchemaFields({
  value,
  onChange,
  noun,
}: {
  value: unknown;
  onChange: (schema: unknown) => void;
  noun: string;
}) {
  const schema = fieldsOf(value);
  const { rows, add, remove, update } = useRows<Row>(
    value,
    () =>
      Object.entries(fieldsOf(schema.properties)).map(([name, own]) => ({
        name,
        required: namesOf(schema.required).includes(name),
        schema: fieldsOf(own),
      })),
    (all) => schemaOf(all, schema),
    onChange,
  );
  if (Object.keys(schema).length > 0 && !schema.properties) {
    return (
      <Text size="sm" c="dimmed">
        This schema is not a list of fields. Edit it in the JSON view.
      </Text>
    );
  }
  return (
    <Stack gap={6}>
      {rows.map((row, index) => {
        const kind = kindOf(row.schema);
        return (
          <Group key={index} gap={6} wrap="nowrap">
            <TextInput
              w={160}
              aria-label={`Name of ${noun} ${index + 1}`}
              placeholder="Name"
              value={row.name}
              error={isRepeated(rows, index) && `Another ${noun} has this name, so this one is not saved.`}
              onChange={(event) => update(index, { name: event.currentTarget.value })}
            />
            <NativeSelect
              w={130}
              aria-label={`Type of ${row.name}`}
              data={kind ? KINDS : [{ value: "", label: "As in JSON" }, ...KINDS]}
              value={kind}
              onChange={(event) => update(index, { schema: ofKind(event.currentTarget.value, row.schema) })}
            />
            {kind === "choice" ? (
              <TagsInput
                styles={{ inputField: { minWidth: 12, width: 12 } }}
                flex={1}
                aria-label={`Choices for ${row.name}`}
                value={namesOf(row.schema.enum)}
                onChange={(choices) => update(index, { schema: { ...row.schema, enum: choices } })}
              />
            ) : (
              <TextInput
                flex={1}
                aria-label={`Description of ${row.name}`}
                placeholder="What the model should put here"
                value={textOf(row.schema.description)}
                onChange={(event) =>
                  update(index, { schema: merged(row.schema, { description: event.currentTarget.value }) })
                }
              />
            )}
            <Checkbox
              size="xs"
              ml={4}
              label="Required"
              checked={row.required}
              onChange={(event) => update(index, { required: event.currentTarget.checked })}
            />
            <RemoveButton label={`Remove the ${noun} ${row.name}`} onClick={() => remove(index)} />
          </Group>
        );
      })}
      <AddButton label={`Add ${noun}`} onClick={() => add({ name: "", required: true, schema: { type: "string" } })} />
    </Stack>
  );
}
