/** Values as an operator types them, each with its kind, so that the text "5" is never taken for a number. */
import { isNumber, isObject, parseJson, toJson } from "../../api/json";
import { chosenFiles, FILE_TYPES, fileTypeOf, isFileType } from "../../ui/files/rows";
import { readNumber, typedNumber } from "../../ui/numbers";

export const KINDS = ["Text", "Number", "Yes or no", "JSON", ...FILE_TYPES] as const;
export type Entry = { name: string; kind: (typeof KINDS)[number]; text: string };

export const BLANK: Entry = { name: "", kind: "Text", text: "" };

export function entryOf(name: string, value: unknown): Entry {
  if (typeof value === "string") return { name, kind: "Text", text: value };
  if (isNumber(value)) return { name, kind: "Number", text: typedNumber(value) };
  return {
    name,
    kind: typeof value === "boolean" ? "Yes or no" : (fileTypeOf(value) ?? "JSON"),
    text: toJson(value),
  };
}

export function read({ kind, text }: Entry): { value?: unknown; error?: string } {
  if (kind === "Text") return { value: text };
  if (kind === "Yes or no") return { value: text === "true" };
  if (isFileType(kind)) {
    const value = chosenFiles(kind, text);
    return value ? { value } : { error: "Choose a file" };
  }
  if (kind === "Number") {
    const { value, error = "Write a number" } = readNumber(text);
    return value ? { value: parseJson(value) } : { error };
  }
  try {
    return { value: parseJson(text) };
  } catch {
    return { error: 'Write JSON, such as {"id": 7}' };
  }
}

/** Rows that are wholly empty are left out. Null while any other is unfinished, or a name occurs twice. */
export function variablesOf(entries: Entry[]): Record<string, unknown> | null {
  const filled = entries.filter(({ name, text }) => name.trim() || text);
  const names = new Set(filled.map(({ name }) => name.trim()));
  if (names.has("") || names.size < filled.length || filled.some((entry) => read(entry).error)) return null;
  return Object.fromEntries(filled.map((entry) => [entry.name.trim(), read(entry).value]));
}

/** A part of a step's result, and the variables that the model sets from it. */
export type Part = Entry & { path: (string | number)[]; sets: string[] };

function withPart(whole: unknown, [first, ...rest]: Part["path"], value: unknown): unknown {
  if (first === undefined) return value;
  if (typeof first === "string") {
    const fields = isObject(whole) ? whole : {};
    return { ...fields, [first]: withPart(fields[first], rest, value) };
  }
  const items: unknown[] = Array.isArray(whole) ? whole : [];
  return Array.from({ length: Math.max(items.length, first + 1) }, (_, index) =>
    index === first ? withPart(items[index], rest, value) : (items[index] ?? null),
  );
}

/** The result that the filled parts make up. A part inside another is laid over it. */
export function resultOf(parts: Part[]): { value?: unknown; error?: string } {
  const filled = parts.filter(({ kind, text }) => text || kind === "Yes or no");
  const error = filled.map((part) => read(part).error).find(Boolean);
  const outermostFirst = filled.toSorted((a, b) => a.path.length - b.path.length);
  return {
    error,
    value: outermostFirst.reduce<unknown>((whole, part) => withPart(whole, part.path, read(part).value), undefined),
  };
}
