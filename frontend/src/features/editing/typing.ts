/** What the shell must know of typing, in fields that belong to five different libraries. */
import { useWindowEvent } from "@mantine/hooks";
import { useRef } from "react";

const FIELDS = "textarea, input:not([type=checkbox], [type=radio]), [contenteditable=true]";

export function isTextField(target: EventTarget | null): boolean {
  return target instanceof Element && target.closest(FIELDS) !== null;
}

/** Some fields, such as a label on a diagram, hand their text over only when they lose the focus. */
export function finishTyping(): HTMLElement | undefined {
  const focused = document.activeElement as HTMLElement;
  if (!isTextField(focused)) return undefined;
  focused.blur();
  return focused;
}

/** Gives one object for as long as the typing stays in one field, and none after anything else. */
export function useTypingRun(): () => object | undefined {
  const run = useRef<{ field: EventTarget | null }>(undefined);
  const end = () => (run.current = undefined);
  const note = ({ target }: Event) => {
    if (!isTextField(target)) end();
    else if (run.current?.field !== target) run.current = { field: target };
  };
  useWindowEvent("beforeinput", note, CAPTURE);
  useWindowEvent("keydown", note, CAPTURE);
  useWindowEvent("pointerdown", end, CAPTURE);
  return () => run.current;
}

export const CAPTURE = { capture: true };
