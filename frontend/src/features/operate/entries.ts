/** Values as an operator types them, each with its kind, so that the text "5" is never taken for a number. */
import { isNumber, parseJson, toJson } from "../../api/json";

export const KINDS = ["Text", "Number", "Yes or no", "JSON"] as const;
export type Entry = { name: string; kind: (typeof KINDS)[number]; text: string };

export const BLANK: Entry = { name: "", kind: "Text", text: "" };

export function entryOf(name: string, value: unknown): Entry {
  if (typeof value === "string") return { name, kind: "Text", text: value };
  return {
    name,
    kind: isNumber(value) ? "Number" : typeof value === "boolean" ? "Yes or no" : "JSON",
    text: toJson(value),
  };
}

export function read({ kind, text }: Entry): { value?: unknown; error?: string } {
  if (kind === "Text") return { value: text };
  if (kind === "Yes or no") return { value: text === "true" };
  const error = kind === "Number" ? "Write a number such as 19.99" : 'Write JSON, such as {"id": 7}';
  try {
    const value = parseJson(text);
    return kind === "Number" && !isNumber(value) ? { error } : { value };
  } catch {
    return { error };
  }
}

/** Rows that are wholly empty are left out. Null while any other is unfinished, or a name occurs twice. */
export function variablesOf(entries: Entry[]): Record<string, unknown> | null {
  const filled = entries.filter(({ name, text }) => name.trim() || text);
  const names = new Set(filled.map(({ name }) => name.trim()));
  if (names.has("") || names.size < filled.length || filled.some((entry) => read(entry).error)) return null;
  return Object.fromEntries(filled.map((entry) => [entry.name.trim(), read(entry).value]));
}
