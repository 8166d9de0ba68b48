import "@bpmn-io/form-js/dist/assets/form-js.css";
import "@bpmn-io/form-js/dist/assets/form-js-editor.css";

import { FormEditor } from "@bpmn-io/form-js";
import { Card, Group, SegmentedControl, Text } from "@mantine/core";
import { useEffect, useEffectEvent, useRef, useState } from "react";

import { Failure } from "../../ui";
import { type EditorProps, useClipboardKeys, useReplaced } from "../editing";
import classes from "./Editor.module.css";
import { FormView } from "./FormView";
import { copyField, type Field, pasteField } from "./pasting";

type Panel = { registerProvider: (provider: object, priority: number) => void };

/** A field's label and key are the first things to set, and form-js folds them away. */
const GENERAL_OPEN = {
  getGroups: () => (groups: { id: string }[]) =>
    groups.map((group) => (group.id === "general" ? { ...group, shouldOpen: true } : group)),
};

type Placed = Field & { _parent?: string };
type Selection = { get(): Placed | null; set(field: Placed | null): void };
type Registry = { get(id: string | undefined): Placed | undefined };
type Modeling = { removeFormField(field: Placed, parent: Placed, index: number): void };

const written = (form: Field) => `${JSON.stringify(form, null, 2)}\n`;

/** Shows a form, with the field `id` selected. */
async function load(editor: FormEditor, content: string, id?: string): Promise<void> {
  const selection = editor.get<Selection>("selection");
  selection.set(null);
  await editor.importSchema({ type: "default", ...JSON.parse(content) });
  selection.set(editor.get<Registry>("formFieldRegistry").get(id) ?? null);
}

function Designer(props: EditorProps) {
  const host = useRef<HTMLDivElement>(null);
  const shown = useRef<FormEditor>(null);
  const pasted = useRef<string>(undefined);
  const [opened] = useState(props.content);
  const [failure, setFailure] = useState<Error>();
  const report = useEffectEvent(props.onChange);
  useEffect(() => {
    // With its usual pause, form-js drops what was typed just before it is closed.
    const editor = (shown.current = new FormEditor({ container: host.current, debounce: false }));
    editor.get<Panel>("propertiesPanel").registerProvider(GENERAL_OPEN, 1);
    editor.on("commandStack.changed", () => report(written(editor.saveSchema())));
    load(editor, opened).catch(setFailure);
    return () => editor.destroy();
  }, [opened]);

  const selected = () => shown.current!.get<Selection>("selection").get();
  useReplaced(props, (content) => {
    load(shown.current!, content, pasted.current ?? selected()?.id).catch(setFailure);
    pasted.current = undefined;
  });
  const { focus } = props;
  useEffect(() => {
    const field = shown.current!.get<Registry>("formFieldRegistry").get(focus?.element);
    if (field) shown.current!.get<Selection>("selection").set(field);
  }, [focus]);
  useClipboardKeys({
    copy: () => copyField(shown.current!.saveSchema(), selected()?.id),
    remove() {
      const [editor, field] = [shown.current!, selected()];
      const parent = editor.get<Registry>("formFieldRegistry").get(field?._parent);
      if (field && parent)
        editor.get<Modeling>("modeling").removeFormField(field, parent, parent.components!.indexOf(field));
    },
    paste() {
      const form: Field = shown.current!.saveSchema();
      pasted.current = pasteField(form, selected()?.id);
      if (pasted.current) props.onReplace?.(written(form));
    },
  });
  return (
    <>
      {failure && <Failure error={failure} />}
      <div ref={host} className={`kirto-form-tokens ${classes.designer}`} hidden={!!failure} />
    </>
  );
}

export default function Editor(props: EditorProps) {
  const [view, setView] = useState("Design");
  return (
    <div className={classes.editor}>
      <Group justify="space-between" px="md" py={6} className={classes.bar}>
        <Text size="xs" c="dimmed">
          A field's key is the variable that it shows and sets. A read-only field cannot change its variable.
        </Text>
        {!props.readOnly && (
          <SegmentedControl
            size="xs"
            aria-label="Form view"
            data={["Design", "Preview"]}
            value={view}
            onChange={setView}
          />
        )}
      </Group>
      {props.readOnly || view === "Preview" ? (
        <div className={classes.preview} data-trial>
          <Card maw={640} mx="auto">
            <FormView schema={JSON.parse(props.content)} />
          </Card>
        </div>
      ) : (
        <Designer {...props} />
      )}
    </div>
  );
}
