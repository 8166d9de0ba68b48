/** A text view is Markdown. The values that it shows come from other people, and stay text. */
import { type Form, type FormFields, Text, useTemplateEvaluation } from "@bpmn-io/form-js-viewer";
import { type FunctionComponent, h } from "preact";

type Props = { field: { text?: string; strict?: boolean } };

// Marks that mean nothing where they stand are left, so that an address or a key stays as it is.
const MARKUP =
  /[\\`*[\]<>|~{}()"']|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|(?<=^ {0,3})[-+=#]|(?<=^ {0,3}\d{1,9})\.(?=\s|$)/gm;

// A code span shows an escape or an entity as it is written. So each mark passes through Markdown as one of Unicode's
// noncharacters, which a link's address has percent-encoded.
const MARKS = "\\`*[]<>|~{}()\"'&_-+=#.";
const STAND_INS = [...MARKS].map((_, index) => String.fromCharCode(0xfdd0 + index));
const RENDERED = new RegExp([...STAND_INS, ...STAND_INS.map(encodeURI)].join("|"), "g");

function sanitizer(value: unknown): unknown {
  return typeof value === "string" ? value.replace(MARKUP, (mark) => STAND_INS[MARKS.indexOf(mark)]!) : value;
}

function withMarks(html: string): string {
  return html.replace(RENDERED, (standIn) => `&#${MARKS.charCodeAt(STAND_INS.indexOf(decodeURI(standIn)))};`);
}

function TextView({ field, ...rest }: Props) {
  const text: unknown = useTemplateEvaluation(field.text ?? "", { debug: true, strict: field.strict, sanitizer });
  return h(Text as FunctionComponent<Props>, { ...rest, field: { ...field, text: String(text ?? "") } });
}

export function addTextView(form: Form): void {
  const markdown = form.get("markdownRenderer") as { render: (text: string) => string };
  const render = markdown.render.bind(markdown);
  markdown.render = (text) => withMarks(render(text));
  (form.get("formFields") as FormFields).register("text", Object.assign(TextView, { config: Text.config }));
}
