/** Boxes in which people type as their locale does. `value` is in the API's spelling, and "" if there is none. */
import { ActionIcon, TextInput, type TextInputProps } from "@mantine/core";
import { IconCalendar } from "@tabler/icons-react";
import { type ChangeEvent, type FocusEvent, useLayoutEffect, useRef, useState } from "react";

import { dayInWords, dayPattern, readDay, typedDay } from "./days";
import type { Reading } from "./locale";
import { readNumber, typedNumber } from "./numbers";

type Props = Omit<TextInputProps, "value" | "onChange" | "min"> & { value?: string; onChange: (value: string) => void };

/** Text that cannot be read stays in the box, has no value, and keeps the form around it from being sent. */
function useTyping({ value = "", onChange, error, onBlur }: Props, read: (text: string) => Reading, written: string) {
  const ref = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState<string>();
  const [told, setTold] = useState(false);
  const problem = typed === undefined ? undefined : read(typed).error;
  useLayoutEffect(() => ref.current?.setCustomValidity(problem ?? ""), [problem]);
  const box = {
    ref,
    autoComplete: "off",
    value: typed ?? written,
    error: problem ? told && problem : error,
    onChange({ target }: ChangeEvent<HTMLInputElement>) {
      setTyped(target.value);
      setTold(false);
      const now = read(target.value).value ?? "";
      if (now !== value || typed !== undefined) onChange(now);
    },
    onBlur(event: FocusEvent<HTMLInputElement>) {
      setTold(true);
      if (!problem) setTyped(undefined);
      onBlur?.(event);
    },
  };
  return { box, forget: () => setTyped(undefined) };
}

export function DecimalInput(props: Props) {
  const { box } = useTyping(props, readNumber, typedNumber(props.value ?? ""));
  return <TextInput inputMode="decimal" {...props} {...box} />;
}

/** `min` is the first day that it takes. */
export function DateInput({ min = "", ...props }: Props & { min?: string }) {
  function read(text: string): Reading {
    const day = readDay(text);
    return day.value && day.value < min ? { error: `Choose ${dayInWords(min)} or a later day.` } : day;
  }
  const { box, forget } = useTyping(props, read, typedDay(props.value ?? ""));
  const calendar = useRef<HTMLInputElement>(null);
  const picker = !props.readOnly && !props.disabled && (
    <>
      <input
        ref={calendar}
        type="date"
        min={min}
        max="9999-12-31"
        value={props.value ?? ""}
        onChange={(event) => {
          forget();
          props.onChange(event.target.value);
        }}
        style={{ position: "absolute", inset: 0, width: "100%", visibility: "hidden" }}
      />
      <ActionIcon variant="subtle" color="gray" aria-label="Calendar" onClick={() => calendar.current?.showPicker()}>
        <IconCalendar size={16} aria-hidden />
      </ActionIcon>
    </>
  );
  return <TextInput placeholder={dayPattern()} rightSection={picker} {...props} {...box} />;
}
