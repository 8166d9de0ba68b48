import { Group, NativeSelect, Stack } from "@mantine/core";

import type { Schemas } from "../../api/client";

export type Column = Schemas["SheetColumn"];

const ROLES = { input: "Input", output: "Output", note: "Note", skip: "Leave out" };
const TYPES = {
  "": "From its cells",
  string: "Text",
  number: "Number",
  boolean: "True or false",
  date: "Date",
  time: "Time",
  dateTime: "Date and time",
  dayTimeDuration: "Days and hours",
  yearMonthDuration: "Years and months",
};

const options = (labels: Record<string, string>) => Object.entries(labels).map(([value, label]) => ({ value, label }));

/** How each column of a sheet was taken, for the person who imports it to correct. */
export function SheetColumns({ columns, onChange }: { columns: Column[]; onChange: (columns: Column[]) => void }) {
  const change = (index: number, chosen: Partial<Column>) =>
    onChange(columns.map((column, each) => (each === index ? { ...column, ...chosen } : column)));
  return (
    <Group gap="xs" align="flex-end" role="group" aria-label="Columns">
      {columns.map(({ name, role, type }, index) => (
        <Stack key={index} gap={4} w={135}>
          <NativeSelect
            size="xs"
            label={name || "Result"}
            aria-label={`Role of ${name}`}
            data={options(ROLES)}
            value={role}
            onChange={(event) => change(index, { role: event.target.value as Column["role"] })}
          />
          <NativeSelect
            size="xs"
            aria-label={`Type of ${name}`}
            data={options({ [type]: type, ...TYPES })}
            value={type}
            disabled={role === "note" || role === "skip"}
            onChange={(event) => change(index, { type: event.target.value })}
          />
        </Stack>
      ))}
    </Group>
  );
}
