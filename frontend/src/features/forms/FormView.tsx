import "@bpmn-io/form-js/dist/assets/form-js.css";
import "./FormView.css";

import { Form, type FormFields } from "@bpmn-io/form-js-viewer";
import { type Ref, use, useEffect, useEffectEvent, useImperativeHandle, useRef, useState } from "react";
import { createPortal } from "react-dom";

import { toJson } from "../../api/json";
import type { Values } from "../../api/types";
import { Failure, FilePicker } from "../../ui";
import { unrounded } from "./entered";
import { LocalInput } from "./LocalFields";
import { restoreLongNumbers } from "./longNumbers";
import { FieldNotes, type Path } from "./notes";
import { addSlots, type Filling } from "./slots";
import { at, submitted } from "./submitted";
import { addTextView } from "./textView";

/** `given` joins the data first, so that fields which depend on it are shown and checked. */
export type FormHandle = { submit: (given?: Values) => Promise<{ data: Values; errors: Values } | undefined> };
type Props = {
  schema: Values;
  data?: Values;
  readOnly?: boolean;
  onChange?: (data: Values) => void;
  /** Called once the form shows its fields and data. */
  onReady?: () => void;
  ref?: Ref<FormHandle>;
};

/** A form-js form. `data` is read when the schema changes, so typing is never overwritten. */
export function FormView({ schema, data = {}, readOnly = false, onChange, onReady, ref }: Props) {
  const holder = useRef<HTMLDivElement>(null);
  const form = useRef<Form>(null);
  const [failure, setFailure] = useState<Error>();
  const written = toJson(schema);
  const initial = useEffectEvent(() => JSON.parse(toJson(data)) as Values);
  const changed = useEffectEvent((values: Values) => onChange?.(values));
  const ready = useEffectEvent(() => {
    setFailure(undefined);
    onReady?.();
  });
  const [slots, setSlots] = useState(new Map<HTMLElement, Filling>());
  const notes = use(FieldNotes);
  const hasNotes = useEffectEvent(() => !!notes);
  const selected = useEffectEvent((path: Path, value: unknown) => notes?.onSelect(path, value));
  const held = useRef<Values>({});
  useImperativeHandle(
    ref,
    () => ({
      async submit(given) {
        const unreadable = [...holder.current!.querySelectorAll("input")].find((box) => box.validity.customError);
        if (unreadable) return { data: {}, errors: { [unreadable.id]: unreadable.validationMessage } };
        if (given) await form.current?.importSchema(JSON.parse(written), { ...held.current, ...given });
        if (!form.current) return undefined;
        const result = submitted(form.current);
        restoreLongNumbers(form.current, result.data);
        return result;
      },
    }),
    [written],
  );

  useEffect(() => {
    // Without the debounce, a submission right after a keystroke holds that keystroke.
    const created = new Form({ container: holder.current, debounce: false } as object);
    form.current = created;
    const fill = (slot: HTMLElement, filling?: Filling) =>
      setSlots((before) => {
        const after = new Map(before);
        if (filling) after.set(slot, filling);
        else after.delete(slot);
        return after;
      });
    addSlots(created.get("formFields") as FormFields, fill, hasNotes() ? (...field) => selected(...field) : undefined);
    addTextView(created);
    created.on("changed", (state: { data: Values }) => changed((held.current = state.data)));
    created.importSchema(JSON.parse(written), initial()).then(() => ready(), setFailure);
    return () => created.destroy();
  }, [written]);

  useEffect(() => form.current?.setProperty("readOnly", readOnly), [readOnly, written]);

  function contentOf(filling: Filling) {
    if ("picker" in filling) return <FilePicker {...filling.picker} />;
    if (!("local" in filling)) return notes?.noteOn(filling.path, filling.value);
    return <LocalInput {...filling.local} value={unrounded(filling.local.value, at(data, filling.path))} />;
  }

  return (
    <>
      {failure && <Failure error={failure} />}
      <div ref={holder} className="kirto-form" />
      {[...slots].map(([slot, filling]) => createPortal(contentOf(filling), slot, slot.id))}
    </>
  );
}
