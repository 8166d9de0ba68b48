import { Alert, Group, SegmentedControl, Stack, Textarea } from "@mantine/core";
import { type ReactNode, useEffect, useMemo, useRef, useState } from "react";

import type { EditorProps } from "../editing";
import { merged, parseFile, writeFile } from "./file";
import classes from "./FileEditor.module.css";
import { CODE, type Form, formOf } from "./form";
import { ReadOnly } from "./readOnly";

type Props = EditorProps & { settings: (form: Form) => ReactNode; trial: (form: Form, content: string) => ReactNode };

/** The frame of the agent and connection editors: the file as a form or as JSON, beside a panel that tries it. */
export function FileEditor({ content, onChange, readOnly, problems, focus, settings, trial }: Props) {
  const fields = useMemo(() => parseFile(content), [content]);
  const [view, setView] = useState(fields ? "Form" : "JSON");
  const form = formOf(fields ?? {}, (changes) => fields && onChange(writeFile(merged(fields, changes))), problems);
  const inputs = useRef<HTMLFieldSetElement>(null);
  useEffect(() => {
    if (focus) inputs.current?.querySelector<HTMLElement>(`[name="${CSS.escape(focus.element)}"]`)?.focus();
  }, [focus]);
  const asForm = fields !== null && view === "Form";
  return (
    <div className={classes.editor}>
      <div className={classes.settings} tabIndex={readOnly ? 0 : undefined}>
        <Stack maw={820} mx="auto" p="md" gap="sm">
          <Group justify="flex-end">
            <SegmentedControl
              size="xs"
              aria-label="View"
              data={["Form", "JSON"]}
              value={asForm ? "Form" : "JSON"}
              onChange={setView}
              disabled={!fields}
            />
          </Group>
          {!fields && <Alert color="red">This is not a JSON object yet, so the form cannot show it.</Alert>}
          {asForm ? (
            <fieldset ref={inputs} className={classes.fields} disabled={readOnly}>
              <ReadOnly value={Boolean(readOnly)}>
                <Stack>{settings(form)}</Stack>
              </ReadOnly>
            </fieldset>
          ) : (
            <Textarea
              {...CODE}
              aria-label="The file as JSON"
              autosize
              minRows={20}
              readOnly={readOnly}
              value={content}
              onChange={(event) => onChange(event.currentTarget.value)}
            />
          )}
        </Stack>
      </div>
      <aside className={classes.trial} aria-label="Trial" data-trial>
        {trial(form, content)}
      </aside>
    </div>
  );
}
