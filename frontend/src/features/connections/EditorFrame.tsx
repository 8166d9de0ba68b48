import { Alert, Group, SegmentedControl, Stack, Textarea } from "@mantine/core";
import { type ReactNode, useEffect, useRef, useState } from "react";

import type { EditorProps } from "../editing";
import classes from "./EditorFrame.module.css";
import { CODE } from "./form";
import { ReadOnly } from "./readOnly";

type Props = EditorProps & {
  language: "JSON" | "YAML";
  /** Null if the form cannot show the file, for the reason in `noForm`. */
  form: ReactNode;
  noForm: string;
  /** What stands above the file when it is shown as text. */
  aboveText?: ReactNode;
  trial: ReactNode;
};

/** A file as a form or as text, beside a panel that tries it. */
export function EditorFrame({ content, onChange, readOnly, focus, language, form, noForm, aboveText, trial }: Props) {
  const [view, setView] = useState<string>(form ? "Form" : language);
  const inputs = useRef<HTMLFieldSetElement>(null);
  useEffect(() => {
    if (focus) inputs.current?.querySelector<HTMLElement>(`[name="${CSS.escape(focus.element)}"]`)?.focus();
  }, [focus]);
  const asForm = form !== null && view === "Form";
  return (
    <div className={classes.editor}>
      <div className={classes.settings} tabIndex={readOnly ? 0 : undefined}>
        <Stack maw={820} mx="auto" p="md" gap="sm">
          <Group justify="flex-end">
            <SegmentedControl
              size="xs"
              aria-label="View"
              data={["Form", language]}
              value={asForm ? "Form" : language}
              onChange={setView}
              disabled={!form}
            />
          </Group>
          {!form && <Alert color="red">{noForm}</Alert>}
          {asForm ? (
            <fieldset ref={inputs} className={classes.fields} disabled={readOnly}>
              <ReadOnly value={Boolean(readOnly)}>
                <Stack>{form}</Stack>
              </ReadOnly>
            </fieldset>
          ) : (
            <>
              {aboveText}
              <Textarea
                {...CODE}
                aria-label={`The file as ${language}`}
                autosize
                minRows={20}
                readOnly={readOnly}
                value={content}
                onChange={(event) => onChange(event.currentTarget.value)}
              />
            </>
          )}
        </Stack>
      </div>
      <aside className={classes.trial} aria-label="Trial" data-trial>
        {trial}
      </aside>
    </div>
  );
}
