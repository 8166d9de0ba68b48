import { Annotation, Compartment, EditorState, Transaction } from "@codemirror/state";
import { EditorView, placeholder as placeholderOf } from "@codemirror/view";
import { Input, Text } from "@mantine/core";
import { type ReactNode, useEffect, useEffectEvent, useId, useRef } from "react";

import { basics, faultAt, language, underlined, type Variable } from "./editing";
import classes from "./feel.module.css";
import { type Marked, mended, spanIn, UseReplacement } from "./marks";
import type { Mode } from "./tokens";
import { useFault } from "./useFault";

export type ExpressionInputProps = {
  value: string;
  onChange: (value: string) => void;
  /** A "value" is text unless it starts with = or holds ${…}; a "condition" is FEEL unless it is ${…}. */
  mode?: Mode;
  label?: ReactNode;
  description?: ReactNode;
  placeholder?: string;
  /** Variables to offer while typing. */
  variables?: Variable[];
  /** Those that mark this very text are shown. */
  problems?: Marked[];
  id?: string;
  error?: ReactNode;
  required?: boolean;
  disabled?: boolean;
  size?: "xs" | "sm";
  "aria-label"?: string;
};

const fromOutside = Annotation.define<true>();
const settings = new Compartment();
const faults = new Compartment();

/** A field that colours an expression, completes names and says what the engine cannot parse. */
export default function ExpressionInput(props: ExpressionInputProps) {
  const { value, mode = "value", label, description, placeholder, required, disabled, size = "xs" } = props;
  const generated = useId();
  const id = props.id ?? generated;
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const fault = useFault(value, mode);
  const error = fault ? fault.message[0].toUpperCase() + fault.message.slice(1) : props.error;
  const invalid = Boolean(error);
  const name = props["aria-label"];
  const changed = useEffectEvent((text: string) => props.onChange(text));
  const variables = useEffectEvent(() => props.variables ?? []);
  const { problems } = props;
  const own = fault ? [] : (problems ?? []).filter(({ mark }) => mark && spanIn(value, mark));

  useEffect(() => {
    const report = EditorView.updateListener.of(({ docChanged, transactions, state }) => {
      if (docChanged && !transactions.some((each) => each.annotation(fromOutside))) changed(state.doc.toString());
    });
    const editor = new EditorView({
      parent: host.current!,
      extensions: [basics, report, settings.of([]), faults.of([])],
    });
    view.current = editor;
    return () => editor.destroy();
  }, []);

  useEffect(() => {
    const editor = view.current!;
    if (editor.state.doc.toString() === value) return;
    const annotations = [fromOutside.of(true), Transaction.addToHistory.of(false)];
    editor.dispatch({ changes: { from: 0, to: editor.state.doc.length, insert: value }, annotations });
  }, [value]);

  useEffect(() => {
    const labelled: Record<string, string> = name ? { "aria-label": name } : { "aria-labelledby": `${id}-label` };
    const extensions = [
      language(mode, () => variables()),
      placeholder ? placeholderOf(placeholder) : [],
      EditorState.readOnly.of(Boolean(disabled)),
      EditorView.contentAttributes.of({ id, ...labelled }),
    ];
    view.current!.dispatch({ effects: settings.reconfigure(extensions) });
  }, [mode, placeholder, disabled, id, name]);

  useEffect(() => {
    const described = EditorView.contentAttributes.of({ "aria-invalid": "true", "aria-describedby": `${id}-error` });
    view.current!.dispatch({
      effects: faults.reconfigure([
        fault ? faultAt(fault.text, fault.position) : underlined(problems ?? []),
        invalid ? described : [],
      ]),
    });
  }, [fault, problems, invalid, id]);

  return (
    <Input.Wrapper
      {...{ id, label, description, error, required, size }}
      labelElement="div"
      labelProps={{ id: `${id}-label`, onClick: () => view.current?.focus() }}
      errorProps={{ id: `${id}-error`, role: "alert", mt: 4, fz: "xs" }}
    >
      <div
        ref={host}
        className={classes.field}
        data-invalid={invalid || undefined}
        data-disabled={disabled || undefined}
      />
      {own.map(({ severity, message, mark }, index) => (
        <div key={index}>
          <Text size="xs" mt={4} c={`var(--mantine-color-${severity === "error" ? "red" : "yellow"}-text)`}>
            {message[0].toUpperCase() + message.slice(1)}
          </Text>
          {mark?.replacement && !disabled && (
            <UseReplacement mark={mark} onClick={() => props.onChange(mended(value, mark)!)} />
          )}
        </div>
      ))}
    </Input.Wrapper>
  );
}
