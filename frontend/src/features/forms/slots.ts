/** form-js draws with Preact. These fields leave an empty element in it, a slot, for React to fill. */
import {
  Datetime,
  Description,
  Errors,
  FilePicker,
  type FormFields,
  formFields as builtIn,
  Label,
  Numberfield,
  useExpressionEvaluation,
  useSingleLineTemplateEvaluation,
} from "@bpmn-io/form-js-viewer";
import { type FunctionComponent, h } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { ComponentProps } from "react";

import type { FilePicker as Picker } from "../../ui";
import type { LocalField, LocalProps } from "./LocalFields";
import { heldNumber } from "./longNumbers";
import type { Path } from "./notes";

export type Filling =
  { picker: ComponentProps<typeof Picker> } | { local: LocalProps; path: Path } | { path: Path; value: unknown };
/** Without a filling, the slot is gone. */
type Fill = (slot: HTMLElement, filling?: Filling) => void;

type FieldProps = {
  field: LocalField & {
    label?: string;
    dateLabel?: string;
    appearance?: { prefixAdorner?: string; suffixAdorner?: string };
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
  onBlur: () => void;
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

/** A number, a day, or a day with its time. */
function localField(fill: Fill) {
  return function Local(props: FieldProps) {
    const { field, domId, value, errors, disabled, readonly, onChange, onBlur } = props;
    const before = useSingleLineTemplateEvaluation(field.appearance?.prefixAdorner ?? "", {});
    const after = useSingleLineTemplateEvaluation(field.appearance?.suffixAdorner ?? "", {});
    if (field.type === "datetime" && field.subtype === "time") return h(Datetime as Part, props);
    const required = field.validate?.required;
    const local: LocalProps = {
      field,
      value,
      onChange: (value) => onChange({ value }),
      around: [before, after],
      box: { id: domId, required, disabled, readOnly: readonly, error: errors.length > 0, onBlur },
      describedBy: `${domId}-description ${domId}-error-message`,
    };
    return h(
      "div",
      { class: `fjs-form-field ${errors.length ? "fjs-has-errors" : ""}` },
      h(Label as Part, { htmlFor: domId, label: field.type === "number" ? field.label : field.dateLabel, required }),
      h(Slot, { fill, filling: { local, path: props.fieldInstance?.valuePath ?? [] } }),
      h(Description as Part, { id: `${domId}-description`, description: field.description }),
      h(Errors as Part, { id: `${domId}-error-message`, errors }),
    );
  };
}

const NUMBER = {
  ...Numberfield.config,
  sanitizeValue(given: { value: unknown; formField: LocalField }) {
    const isDigits = typeof given.value === "string" && /^-?[1-9]\d*(\.\d+)?$|^-?0\.\d+$/.test(given.value);
    return isDigits && !given.formField.serializeToString
      ? heldNumber(given.value as string)
      : Numberfield.config.sanitizeValue(given);
  },
};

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
  for (const config of [NUMBER, Datetime.config])
    fields.register(config.type, Object.assign(localField(fill), { config }));
  for (const {
    config: { type },
  } of select ? builtIn : []) {
    const Field = fields.get(type);
    const config = Field.config as { type: string; keyed?: boolean; escapeGridRender?: boolean };
    if (config.keyed && !config.escapeGridRender)
      fields.register(config.type, Object.assign(withNote(Field as never, fill, select!), { config }));
  }
  fields.register("filepicker", Object.assign(filePicker(fill), { config: FilePicker.config }));
}
