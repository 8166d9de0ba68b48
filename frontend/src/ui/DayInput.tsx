import { Text, TextInput } from "@mantine/core";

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
    <TextInput
      type="date"
      aria-label={label}
      w={130 + width}
      max="9999-12-31"
      leftSection={<Text size="xs">{word}</Text>}
      leftSectionWidth={width}
      value={value ?? ""}
      onChange={(event) => onChange(event.target.value)}
    />
  );
}
