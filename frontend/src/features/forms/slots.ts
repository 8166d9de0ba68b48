/** form-js draws with Preact. These fields leave an empty element in it, a slot, for React to fill. */
import {
  Description,
  Errors,
  FilePicker,
  type FormFields,
  formFields as builtIn,
  Label,
  useExpressionEvaluation,
  useSingleLineTemplateEvaluation,
} from "@bpmn-io/form-js-viewer";
import { type FunctionComponent, h } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { ComponentProps } from "react";

import type { FilePicker as Picker } from "../../ui";
import type { Path } from "./notes";

export type Filling = { picker: ComponentProps<typeof Picker> } | { path: Path; value: unknown };
/** Without a filling, the slot is gone. */
type Fill = (slot: HTMLElement, filling?: Filling) => void;

type FieldProps = {
  field: {
    label?: string;
    description?: string;
    accept?: string;
    multiple?: unknown;
    validate?: { required?: boolean };
  };
  fieldInstance?: { valuePath: Path };
  domId: string;
  value: unknown;
  errors: string[];
  disabled: boolean;
  readonly: boolean;
  onChange: (update: { value: unknown }) => void;
};
type Part = FunctionComponent<Record<string, unknown>>;

let slots = 0;

function Slot({ fill, filling }: { fill: Fill; filling: Filling }) {
  const slot = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = slot.current!;
    element.id = `slot-${++slots}`;
    return () => fill(element);
  }, [fill]);
  useLayoutEffect(() => fill(slot.current!, filling));
  return h("div", { ref: slot, class: "kirto-slot" });
}

/** Its value is the uploaded file's, so it is kept, checked and sent as any other value is. */
function filePicker(fill: Fill) {
  return function FileField({ field, domId, value, errors, disabled, readonly, onChange }: FieldProps) {
    const picker = {
      id: domId,
      value,
      accept: useSingleLineTemplateEvaluation(field.accept ?? "", {}) || undefined,
      multiple: useExpressionEvaluation(field.multiple as string) === true,
      readOnly: disabled || readonly,
      onChange: (value: unknown) => onChange({ value }),
    };
    return h(
      "div",
      { class: `fjs-form-field ${errors.length ? "fjs-has-errors" : ""}` },
      h(Label as Part, { htmlFor: domId, label: field.label, required: field.validate?.required }),
      h(Slot, { fill, filling: { picker } }),
      h(Description as Part, { description: field.description }),
      h(Errors as Part, { errors }),
    );
  };
}

function withNote(Field: FunctionComponent<FieldProps>, fill: Fill, select: (path: Path, value: unknown) => void) {
  return function NotedField(props: FieldProps) {
    const [path, value] = [props.fieldInstance?.valuePath ?? [], props.value];
    const selected = () => select(path, value);
    return h(
      "div",
      { class: "kirto-noted", onFocusCapture: selected, onClick: selected },
      h(Field, props),
      h(Slot, { fill, filling: { path, value } }),
    );
  };
}

/** With `select`, each field that holds a value gets a slot for a note under it. */
export function addSlots(fields: FormFields, fill: Fill, select?: (path: Path, value: unknown) => void): void {
  for (const Field of select ? builtIn : []) {
    const config = Field.config as { type: string; keyed?: boolean; escapeGridRender?: boolean };
    if (config.keyed && !config.escapeGridRender)
      fields.register(config.type, Object.assign(withNote(Field as never, fill, select!), { config }));
  }
  fields.register("filepicker", Object.assign(filePicker(fill), { config: FilePicker.config }));
}
