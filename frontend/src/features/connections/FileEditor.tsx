import { type ReactNode, useMemo } from "react";

import type { EditorProps } from "../editing";
import { EditorFrame } from "./EditorFrame";
import { merged, parseFile, writeFile } from "./file";
import { type Form, formOf } from "./form";

type Props = EditorProps & { settings: (form: Form) => ReactNode; trial: (form: Form, content: string) => ReactNode };

/** The editor of a JSON file: an agent's or a connection's. */
export function FileEditor({ settings, trial, ...editor }: Props) {
  const { content, onChange, problems } = editor;
  const fields = useMemo(() => parseFile(content), [content]);
  const form = formOf(fields ?? {}, (changes) => fields && onChange(writeFile(merged(fields, changes))), problems);
  return (
    <EditorFrame
      {...editor}
      language="JSON"
      form={fields && settings(form)}
      noForm="This is not a JSON object yet, so the form cannot show it."
      trial={trial(form, content)}
    />
  );
}
