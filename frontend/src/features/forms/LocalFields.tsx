/** A form's numbers and dates, typed in the person's locale. */
import { Group, Text, TextInput } from "@mantine/core";
import { useLayoutEffect, useRef, useState } from "react";

import { DateInput, DecimalInput } from "../../ui";
import { heldNumber } from "./longNumbers";

export type LocalField = {
  type: string;
  subtype?: string;
  serializeToString?: boolean;
  disallowPassedDates?: boolean;
  timeLabel?: string;
  timeSerializingFormat?: string;
};
export type LocalProps = {
  field: LocalField;
  value: unknown;
  onChange: (value: unknown) => void;
  /** What stands before and after a number. */
  around: [string, string];
  box: { id: string; required?: boolean; readOnly: boolean; disabled: boolean; error: boolean; onBlur: () => void };
  describedBy: string;
};

const two = (number: number) => String(number).padStart(2, "0");
const dayOf = (at: Date) => `${at.getFullYear()}-${two(at.getMonth() + 1)}-${two(at.getDate())}`;
const clock = (minutes: number) => `${two(Math.floor(minutes / 60))}:${two(minutes % 60)}`;

function partsOf(value: unknown) {
  const at = new Date(typeof value === "string" ? value : NaN);
  return at.toJSON() ? { day: dayOf(at), time: clock(at.getHours() * 60 + at.getMinutes()) } : { day: "", time: "" };
}

function written(local: string, format?: string): string {
  const at = new Date(local);
  if (format === "utc_normalized") return `${at.toISOString().slice(0, 16)}Z`;
  const offset = -at.getTimezoneOffset();
  return format === "utc_offset" ? `${local}${offset < 0 ? "-" : "+"}${clock(Math.abs(offset))}` : local;
}

export function LocalInput({ field, value, onChange, around, box, describedBy }: LocalProps) {
  const shared = { ...box, attributes: { input: { "aria-describedby": describedBy } } };
  const text = String(value ?? "");
  if (field.type === "number") {
    const [before, after] = around.map((words) => words && <Text size="sm">{words}</Text>);
    const change = (digits: string) => onChange(!digits ? null : field.serializeToString ? digits : heldNumber(digits));
    return (
      <Group gap="xs" wrap="nowrap" align="baseline">
        {before}
        <DecimalInput {...shared} flex={1} value={text} onChange={change} />
        {after}
      </Group>
    );
  }
  const min = field.disallowPassedDates ? dayOf(new Date()) : undefined;
  if (field.subtype === "datetime") return <Moment {...{ field, value, onChange, min }} box={shared} />;
  return <DateInput {...shared} min={min} value={text.slice(0, 10)} onChange={(day) => onChange(day || null)} />;
}

function Moment({ field, value, onChange, box, min }: Omit<LocalProps, "around" | "describedBy"> & { min?: string }) {
  const [half, setHalf] = useState(partsOf(null));
  const parts = value ? partsOf(value) : half;
  function change(changes: Partial<typeof parts>) {
    const { day, time } = { ...parts, ...changes };
    setHalf(day && time ? partsOf(null) : { day, time });
    onChange(day && time ? written(`${day}T${time}`, field.timeSerializingFormat) : null);
  }
  const ref = useRef<HTMLInputElement>(null);
  const problem = !parts.day === !parts.time ? "" : "Give both a day and a time.";
  useLayoutEffect(() => ref.current?.setCustomValidity(problem), [problem]);
  return (
    <Group gap="xs" grow align="flex-start">
      <DateInput {...box} min={min} value={parts.day} onChange={(day) => change({ day })} />
      <TextInput
        {...box}
        ref={ref}
        id={`${box.id}-time`}
        type="time"
        aria-label={field.timeLabel || "Time"}
        error={problem || box.error}
        value={parts.time}
        onChange={(event) => change({ time: event.target.value })}
      />
    </Group>
  );
}
