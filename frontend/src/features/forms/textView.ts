/** A text view is Markdown. The values that it shows come from other people, and stay text. */
import { type FormFields, Text, useTemplateEvaluation } from "@bpmn-io/form-js-viewer";
import { type FunctionComponent, h } from "preact";

type Props = { field: { text?: string; strict?: boolean } };

// Marks that mean nothing where they stand are left, so that an address or a key stays as it is.
const MARKUP =
  /[\\`*[\]<>|~{}()]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|(?<=^ {0,3})[-+=#]|(?<=^ {0,3}\d{1,9})\.(?=\s|$)/gm;

function sanitizer(value: unknown): unknown {
  return typeof value === "string" ? value.replace(MARKUP, (mark) => `&#${mark.charCodeAt(0)};`) : value;
}

function TextView({ field, ...rest }: Props) {
  const text: unknown = useTemplateEvaluation(field.text ?? "", { debug: true, strict: field.strict, sanitizer });
  return h(Text as FunctionComponent<Props>, { ...rest, field: { ...field, text: String(text ?? "") } });
}

export function addTextView(fields: FormFields): void {
  fields.register("text", Object.assign(TextView, { config: Text.config }));
}
