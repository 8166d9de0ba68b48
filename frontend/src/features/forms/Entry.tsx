import { ActionIcon, Alert, Button, Group, Stack, Text, TextInput } from "@mantine/core";
import { IconPlus, IconTrash } from "@tabler/icons-react";
import { lazy, type ReactNode, Suspense, use, useRef, useState } from "react";

import { filesIn } from "../../api/files";
import type { Values } from "../../api/types";
import { CaseFiles, isFileType, Loading, useIsUploading, useKept } from "../../ui";
import { overlay, pick, type Row, unrounded, variablesOf, withoutApprovalBox } from "./entered";
import type { FormHandle } from "./FormView";
import { TypedValue } from "./TypedValue";
import { VerdictButtons } from "./VerdictButtons";

const FormView = lazy(async () => ({ default: (await import("./FormView")).FormView }));

type Props = {
  /** What the half-filled entry is kept under. */
  name: string;
  form: Values | null;
  editable: string[][];
  values: Values;
  /** With no form, the names to start the list with. */
  expected?: string[];
  readOnly?: boolean;
  action: string;
  /** Of "approve" and "reject": the buttons that answer `approved`, in place of `action`. */
  verdicts?: string[];
  onSubmit: (variables: Values) => Promise<unknown>;
  /** Why the last entry was not taken, where that needs more than an error's message. */
  refusal?: ReactNode;
  children?: ReactNode;
};

/** A form, or with none a list of new variables, and its button. What is typed is kept until it is accepted. */
export function Entry({
  name,
  form,
  editable,
  values,
  expected = [],
  readOnly,
  action,
  verdicts = [],
  onSubmit,
  refusal,
  children,
}: Props) {
  const [draft, keepDraft] = useKept<Values>(`form/${name}`);
  const blank = expected.map((name): Row => ({ name, type: "Text", text: "" }));
  const [rows = blank, keepRows] = useKept<Row[]>(`rows/${name}`);
  const [initial] = useState(() => overlay(values, draft ?? {}));
  const [sending, setSending] = useState<boolean>();
  const [failure, setFailure] = useState<string>();
  const [busy, setBusy] = useState(false);
  const [ready, setReady] = useState(!form);
  const uploading = useIsUploading();
  const caseFiles = { ...use(CaseFiles), only: filesIn(values) };
  const handle = useRef<FormHandle>(null);
  // The form reports its defaults as a change, and those are no draft.
  const touched = useRef(false);
  const touch = () => void (touched.current = true);

  async function entered(verdict?: Values): Promise<Values> {
    if (!form) return { ...variablesOf(rows), ...verdict };
    const result = await handle.current?.submit(verdict);
    if (!result) throw new Error("The form has not loaded yet.");
    if (Object.keys(result.errors).length) throw new Error("Some fields need your attention.");
    return { ...(unrounded(pick(result.data, editable), values) as Values), ...verdict };
  }

  async function submit(approved?: boolean) {
    setBusy(true);
    setSending(approved);
    setFailure(undefined);
    try {
      const variables = await entered(approved === undefined ? undefined : { approved });
      touched.current = false;
      await onSubmit(variables);
      keepDraft(undefined);
      keepRows(undefined);
    } catch (error) {
      setFailure((error as Error).message);
      setBusy(false);
    }
  }

  return (
    <Stack gap="sm">
      {children}
      <CaseFiles value={caseFiles}>
        {form ? (
          <div onFocusCapture={touch} onPointerDownCapture={touch} onInputCapture={touch} onDropCapture={touch}>
            <Suspense fallback={<Loading rows={3} />}>
              <FormView
                ref={handle}
                schema={verdicts.length ? withoutApprovalBox(form) : form}
                data={initial}
                readOnly={readOnly}
                onReady={() => setReady(true)}
                onChange={(data) => touched.current && keepDraft(pick(data, editable))}
              />
            </Suspense>
          </div>
        ) : (
          <NewVariables explained={expected.length + verdicts.length > 0} rows={rows} onChange={keepRows} />
        )}
      </CaseFiles>
      {refusal}
      {failure && <Alert color="red">{failure}</Alert>}
      {!readOnly && verdicts.length > 0 && (
        <VerdictButtons
          disabled={!ready || uploading}
          mayApprove={verdicts.includes("approve")}
          mayReject={verdicts.includes("reject")}
          sending={busy ? sending : undefined}
          onAnswer={(approved) => void submit(approved)}
        />
      )}
      {!readOnly && !verdicts.length && (
        <Button loading={busy} disabled={!ready || uploading} onClick={() => void submit()}>
          {action}
        </Button>
      )}
    </Stack>
  );
}

function NewVariables({
  explained,
  rows,
  onChange,
}: {
  explained: boolean;
  rows: Row[];
  onChange: (rows: Row[]) => void;
}) {
  const change = (index: number, changes: Partial<Row>) => onChange(rows.with(index, { ...rows[index], ...changes }));
  return (
    <Stack gap="xs" align="stretch">
      <Text size="sm" c="dimmed" hidden={explained}>
        There is no form here. Add any values that later steps need.
      </Text>
      {rows.map((row, index) => (
        <Group key={index} gap={6} wrap={isFileType(row.type) ? "wrap" : "nowrap"}>
          <TextInput
            aria-label="Name"
            placeholder="Name"
            flex={1}
            value={row.name}
            autoCapitalize="none"
            onChange={(event) => change(index, { name: event.target.value })}
          />
          <TypedValue row={row} onChange={(changed) => change(index, changed)} />
          <ActionIcon
            variant="subtle"
            color="gray"
            aria-label="Remove this value"
            onClick={() => onChange(rows.toSpliced(index, 1))}
          >
            <IconTrash size={16} />
          </ActionIcon>
        </Group>
      ))}
      <div>
        <Button
          variant="default"
          size="xs"
          leftSection={<IconPlus size={14} />}
          onClick={() => onChange([...rows, { name: "", type: "Text", text: "" }])}
        >
          Add a value
        </Button>
      </div>
    </Stack>
  );
}
