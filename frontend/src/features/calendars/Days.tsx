import { Button, Group, Input, Stack, Text } from "@mantine/core";
import { type FormEvent, useState } from "react";

import { DateInput, dayInWords } from "../../ui";
import { type Form, namesOf, RemoveButton } from "../connections";

const inWords = (days: string) =>
  days
    .split("/")
    .map((day) => dayInWords(day.trim()))
    .join(" to ");

/** A list of single days and of runs of days, which the file writes as FIRST/LAST. */
export function Days({ form, field, noun }: { form: Form; field: string; noun: string }) {
  const listed = namesOf(form.fields[field]);
  const [first, setFirst] = useState("");
  const [last, setLast] = useState("");
  function add(event: FormEvent) {
    event.preventDefault();
    form.change({ [field]: [...new Set([...listed, last > first ? `${first}/${last}` : first])].sort() });
    setFirst("");
    setLast("");
  }
  return (
    <Stack gap={6}>
      {listed.map((days, index) => (
        <Group key={index} gap="xs">
          <RemoveButton
            label={`Remove ${inWords(days)}`}
            onClick={() => form.change({ [field]: listed.filter((each) => each !== days) })}
          />
          <Text size="sm">{inWords(days)}</Text>
        </Group>
      ))}
      {form.error(field) && <Input.Error>{form.error(field)}</Input.Error>}
      <form onSubmit={add}>
        <Group align="flex-start" gap="xs">
          <DateInput w={170} label={`First ${noun}`} name={field} value={first} onChange={setFirst} />
          <DateInput
            w={170}
            label={`Last ${noun}`}
            placeholder="The same"
            min={first}
            value={last}
            onChange={setLast}
          />
          <Button type="submit" variant="default" mt={24} disabled={!first} aria-label={`Add the ${noun}s`}>
            Add
          </Button>
        </Group>
      </form>
    </Stack>
  );
}
