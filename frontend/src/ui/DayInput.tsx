import { Text } from "@mantine/core";

import { DateInput } from "./LocalInputs";

/** The moment at which a local day, given as YYYY-MM-DD, begins. */
export function dayStart(day: string | undefined, later = 0): string | undefined {
  const date = new Date(`${day}T00:00`);
  date.setDate(date.getDate() + later);
  return Number.isNaN(date.getTime()) ? undefined : date.toISOString();
}

export function DayInput({
  label,
  word,
  value,
  onChange,
}: {
  label: string;
  word: string;
  value?: string;
  onChange: (day: string) => void;
}) {
  const width = 20 + word.length * 8;
  return (
    <DateInput
      aria-label={label}
      w={130 + width}
      leftSection={<Text size="xs">{word}</Text>}
      leftSectionWidth={width}
      value={value ?? ""}
      onChange={onChange}
    />
  );
}
