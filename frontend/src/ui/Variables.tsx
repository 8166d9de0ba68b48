import { Anchor, Code, Text } from "@mantine/core";
import { useState } from "react";

import { type FileValue, isFile } from "../api/files";
import { isNumber, isObject, toJson } from "../api/json";
import { dayInWords, isDay } from "./days";
import { FileCard } from "./files/FileCard";
import { humanize } from "./format";
import { anyNumber } from "./numbers";
import { Time } from "./Time";
import classes from "./Variables.module.css";

const ITEMS_SHOWN = 20;
const LETTERS_SHOWN = 1200;
/** A paragraph, or a key or an address that may break anywhere. */
const LONG = /.{60}|\S{24}/s;
const MOMENT = /^\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)$/;

function Quiet({ children }: { children: string }) {
  return (
    <Text span inherit c="dimmed">
      {children}
    </Text>
  );
}

/** Characters that are invisible, or that reorder the text around them, as their code points. */
function spelledOut(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (hidden) => `\\u{${hidden.codePointAt(0)!.toString(16)}}`);
}

/** A file's value may have further entries, which must not go unseen. */
function DescribedFile({ file, exact }: { file: FileValue; exact?: boolean }) {
  const further = Object.entries(file).filter(([name]) => !["name", "type", "size", "sha256"].includes(name));
  return (
    <>
      <FileCard file={file} exact={exact} />
      {further.length > 0 && <Variables values={Object.fromEntries(further)} exact={exact} />}
    </>
  );
}

/** Any JSON value, laid out for reading. With `exact`, names keep their spelling and nothing is folded away. */
export function Value({ value, exact }: { value: unknown; exact?: boolean }) {
  const [opened, setOpened] = useState(false);
  const whole = exact || opened;
  const more = (
    <Anchor component="button" type="button" size="sm" onClick={() => setOpened(true)}>
      Show all
    </Anchor>
  );
  if (value === null || value === undefined) return <Quiet>{exact ? "null" : "Not set"}</Quiet>;
  if (typeof value === "boolean") return <>{exact ? String(value) : value ? "Yes" : "No"}</>;
  if (isFile(value)) return <DescribedFile file={value} exact={exact} />;
  if (isObject(value)) return <Variables values={value} exact={exact} empty="Empty" />;
  if (Array.isArray(value)) {
    if (value.length === 0) return <Quiet>Empty list</Quiet>;
    return (
      <ul className={classes.items}>
        {(whole ? value : value.slice(0, ITEMS_SHOWN)).map((item, index) => (
          <li key={index}>
            <Value value={item} exact={exact} />
          </li>
        ))}
        {!whole && value.length > ITEMS_SHOWN && <li>{more}</li>}
      </ul>
    );
  }
  const text = isNumber(value) ? anyNumber(value) : exact ? spelledOut(String(value)) : String(value);
  if (!exact && isDay(text)) return <time title={text}>{dayInWords(text)}</time>;
  if (!exact && MOMENT.test(text) && isDay(text.slice(0, 10))) return <Time value={text} format="full" />;
  if (text === "") return <Quiet>Empty text</Quiet>;
  const cut = !whole && text.length > LETTERS_SHOWN;
  return (
    <span className={classes.text}>
      {cut ? `${text.slice(0, LETTERS_SHOWN)}… ` : text}
      {cut && more}
    </span>
  );
}

function hasNames(value: unknown): boolean {
  return Array.isArray(value) ? value.some(hasNames) : isObject(value) && Object.keys(value).length > 0;
}

type VariablesProps = { values: Record<string, unknown>; changed?: string[]; exact?: boolean; empty?: string };

export function Variables({ values, changed, exact, empty = "No variables" }: VariablesProps) {
  const entries = Object.entries(values);
  if (entries.length === 0) return <Quiet>{empty}</Quiet>;
  return (
    <dl className={classes.facts}>
      {entries.map(([name, value]) => (
        <div key={name}>
          <dt
            title={name}
            data-long={(exact && LONG.test(name)) || undefined}
            data-changed={changed?.includes(name) || undefined}
          >
            {exact ? spelledOut(name) : humanize(name)}
          </dt>
          <dd data-nested={hasNames(value) || undefined} data-long={LONG.test(String(value)) || undefined}>
            <Value value={value} exact={exact} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

export function Json({ value, maxHeight = 480 }: { value: unknown; maxHeight?: number }) {
  return (
    <Code block tabIndex={0} mah={maxHeight} style={{ whiteSpace: "pre-wrap", overflowWrap: "anywhere" }}>
      {toJson(value, 2)}
    </Code>
  );
}
