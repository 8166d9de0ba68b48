import { Group, Input, Stack, TextInput } from "@mantine/core";

import { fieldsOf, textOf } from "./file";
import type { Form } from "./form";
import { AddButton, RemoveButton } from "./RowButtons";
import { useRows } from "./useRows";

type Props = { form: Form; field: string; label: string; description: string; noun: string; columns: [string, string] };

/** A field that maps text to text, such as headers. */
export function Pairs({ form, field, label, description, noun, columns }: Props) {
  const value = form.fields[field];
  const { rows, add, remove, update } = useRows(
    value,
    () => Object.entries(fieldsOf(value)).map(([name, text]) => ({ name, text: textOf(text) })),
    (all) => Object.fromEntries(all.filter((row) => row.name.trim()).map((row) => [row.name.trim(), row.text])),
    (next) => form.change({ [field]: next }),
  );
  return (
    <Input.Wrapper label={label} labelElement="div" description={description} error={form.error(field)}>
      <Stack gap={6} my={6}>
        {rows.map((row, index) => (
          <Group key={index} gap={6} wrap="nowrap">
            <TextInput
              flex={1}
              aria-label={columns[0]}
              placeholder={columns[0]}
              value={row.name}
              onChange={(event) => update(index, { name: event.currentTarget.value })}
            />
            <TextInput
              flex={1}
              aria-label={columns[1]}
              placeholder={columns[1]}
              value={row.text}
              onChange={(event) => update(index, { text: event.currentTarget.value })}
            />
            <RemoveButton label={`Remove the ${noun} ${row.name}`} onClick={() => remove(index)} />
          </Group>
        ))}
        <AddButton label={`Add ${noun}`} onClick={() => add({ name: "", text: "" })} />
      </Stack>
    </Input.Wrapper>
  );
}
