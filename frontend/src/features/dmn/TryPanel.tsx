import { Alert, Group, NativeSelect, Stack, Text, TextInput, Title, UnstyledButton } from "@mantine/core";
import { IconAlertCircle, IconAlertTriangle, IconCircleCheck } from "@tabler/icons-react";

import { toJson } from "../../api/json";
import { DateInput, Value } from "../../ui";
import classes from "./Editor.module.css";
import { type Finding, keyOfNeed, type Need, type Tried, type Typed, valueOf } from "./trial";

const FIELDS: Record<string, { type?: string; placeholder?: string; inputMode?: "decimal" }> = {
  number: { inputMode: "decimal", placeholder: "A number" },
  string: { placeholder: "Text, without quotes" },
  time: { type: "time" },
  "date and time": { placeholder: "2030-01-31T09:00:00Z" },
  "days and time duration": { placeholder: "P2DT4H" },
  "years and months duration": { placeholder: "P1Y6M" },
  Any: { placeholder: "Text, a number or JSON" },
};

function Field({ need, text, onChange }: { need: Need; text: string; onChange: (text: string) => void }) {
  const shared = { label: keyOfNeed(need), size: "xs", value: text };
  const choices = need.type === "boolean" ? [true, false] : need.choices;
  if (choices.length > 0) {
    const data = [
      { value: "", label: "Not given" },
      ...choices.map((choice) => ({ value: toJson(choice), label: String(choice) })),
    ];
    return <NativeSelect {...shared} data={data} onChange={(event) => onChange(event.target.value)} />;
  }
  if (need.type === "date") return <DateInput {...shared} onChange={onChange} />;
  let error: string | undefined;
  try {
    valueOf(need, text);
  } catch (fault) {
    error = (fault as Error).message;
  }
  return (
    <TextInput
      {...shared}
      {...(FIELDS[need.type] ?? { placeholder: "JSON" })}
      error={error}
      onChange={(event) => onChange(event.target.value)}
    />
  );
}

function rulesIn(matched: number[] | null | undefined): string {
  if (!matched) return "";
  if (matched.length === 0) return "No rule matched";
  return `${matched.length === 1 ? "Rule" : "Rules"} ${new Intl.ListFormat("en").format(matched.map(String))} matched`;
}

function Outcome({ tried }: { tried: Tried }) {
  const before = tried.decisions.slice(0, -1);
  return (
    <Stack gap="xs" role="status" aria-label="Result" className={classes.outcome} tabIndex={0}>
      {tried.failures.map(({ message }) => (
        <Alert key={message} color="red" p="xs" title="In a case, this is an incident">
          {message[0].toUpperCase() + message.slice(1)}.
        </Alert>
      ))}
      <div className={classes.result}>
        <Group justify="space-between" gap="xs">
          <Text size="xs" fw={600}>
            Result
          </Text>
          <Text size="xs">{rulesIn(tried.decisions.at(-1)?.matched)}</Text>
        </Group>
        <Value value={tried.output} exact />
      </div>
      {before.map((each, index) => (
        <div key={index}>
          <Text size="xs" c="dimmed">
            {[each.name, rulesIn(each.matched).toLowerCase()].filter(Boolean).join(": ")}
          </Text>
          <Value value={each.output} exact />
        </div>
      ))}
      {tried.notes.slice(0, 3).map((note) => (
        <Text key={note} size="xs" c="dimmed">
          Null along the way: {note}.
        </Text>
      ))}
    </Stack>
  );
}

type TryProps = { needs: Need[]; typed: Typed; onType: (typed: Typed) => void; tried?: Tried; error?: Error | null };

export function TryPanel({ needs, typed, onType, tried, error }: TryProps) {
  return (
    <Stack gap="xs">
      {needs.map((need) => {
        const key = keyOfNeed(need);
        return (
          <Field key={key} need={need} text={typed[key] ?? ""} onChange={(text) => onType({ ...typed, [key]: text })} />
        );
      })}
      {error && (
        <Alert color="red" p="xs">
          {error.message}
        </Alert>
      )}
      {tried && <Outcome tried={tried} />}
      {!tried && !error && needs.length > 0 && (
        <Text size="xs" c="dimmed">
          Fill in an input to see the result.
        </Text>
      )}
    </Stack>
  );
}

type FindingsProps = { checked: string[]; findings: Finding[]; onShow: (rule: number) => void };

export function Findings({ checked, findings, onShow }: FindingsProps) {
  const kinds = (made: boolean) => ["overlaps", "gaps"].filter((kind) => checked.includes(kind) === made).join(" or ");
  return (
    <Stack gap="xs" component="section" aria-label="Table check">
      <Title order={2} size="h4">
        Table check
      </Title>
      {findings.length === 0 && checked.length > 0 && (
        <div className={classes.finding}>
          <IconCircleCheck size={16} color="var(--mantine-color-green-text)" aria-hidden />
          No {kinds(true)} found.
        </div>
      )}
      {findings.length === 0 && kinds(false) && (
        <Text size="xs" c="dimmed">
          Not checked for {kinds(false)}, which this table allows.
        </Text>
      )}
      {findings.map(({ kind, rules, message }) => {
        const content = (
          <>
            {kind === "unreadable" ? (
              <IconAlertCircle size={16} color="var(--mantine-color-error)" aria-hidden />
            ) : (
              <IconAlertTriangle size={16} color="var(--mantine-color-yellow-text)" aria-hidden />
            )}
            {message}
          </>
        );
        return rules.length > 0 ? (
          <UnstyledButton key={message} className={classes.finding} onClick={() => onShow(rules[0])}>
            {content}
          </UnstyledButton>
        ) : (
          <div key={message} className={classes.finding}>
            {content}
          </div>
        );
      })}
    </Stack>
  );
}
