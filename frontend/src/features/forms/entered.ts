/** Turns what a person entered into the variables to send. */
import { isFile } from "../../api/files";
import { isNumber, isObject, parseJson } from "../../api/json";
import type { Values } from "../../api/types";
import { chosenFiles, type FileType, isFileType } from "../../ui/files/rows";
import { readNumber } from "../../ui/numbers";

export type Row = { name: string; type: "Text" | "Number" | "Yes or no" | "JSON" | FileType; text: string };

/** The part of a form's data that lies on the given paths. */
export function pick(data: Values, paths: string[][]): Values {
  const names = new Set(paths.map(([name]) => name).filter((name) => data[name] !== undefined));
  return Object.fromEntries(
    [...names].map((name) => {
      const value = data[name];
      const below = paths.filter((path) => path[0] === name).map((path) => path.slice(1));
      return [name, isObject(value) && below.every((path) => path.length) ? pick(value, below) : value];
    }),
  );
}

/** A form's data laid over the case's variables, keeping the parts of an object that the form lacks. */
export function overlay(under: Values, over: Values): Values {
  const merged = Object.entries(over).map(([name, value]) => {
    const held = under[name];
    return [name, isObject(value) && isObject(held) && !isFile(value) ? overlay(held, value) : value];
  });
  return { ...under, ...Object.fromEntries(merged) };
}

/** A form rounds a long number as it reads it. One that comes back only rounded gets its digits again. */
export function unrounded(sent: unknown, held: unknown): unknown {
  if (isNumber(held) && sent === Number(String(held))) return held;
  if (Array.isArray(sent) && Array.isArray(held)) return sent.map((item, index) => unrounded(item, held[index]));
  if (!isObject(sent) || !isObject(held)) return sent;
  return Object.fromEntries(Object.entries(sent).map(([name, value]) => [name, unrounded(value, held[name])]));
}

function valueOf({ name, type, text }: Row): unknown {
  if (type === "Text") return text;
  if (type === "Yes or no") return text !== "No";
  if (isFileType(type)) {
    const chosen = chosenFiles(type, text);
    if (!chosen) throw new Error(`${name} needs a file.`);
    return chosen;
  }
  if (type === "Number") {
    const { value, error } = readNumber(text);
    if (!value) throw new Error(`${name} must be a number. ${error ?? ""}`.trim());
    return parseJson(value);
  }
  try {
    return parseJson(text);
  } catch (error) {
    throw new Error(`${name} is not JSON: ${(error as Error).message}`, { cause: error });
  }
}

/** Throws an error that names the row at fault. Rows left blank are skipped. */
export function variablesOf(rows: Row[]): Values {
  const filled = rows.map((row) => ({ ...row, name: row.name.trim() })).filter((row) => row.name || row.text);
  filled.forEach(({ name }, index) => {
    if (!name) throw new Error("Each value needs a name.");
    if (filled.findIndex((row) => row.name === name) < index) throw new Error(`${name} is given twice.`);
  });
  return Object.fromEntries(filled.map((row) => [row.name, valueOf(row)]));
}

const partsOf = (parent: Values) => (Array.isArray(parent.components) ? parent.components.filter(isObject) : []);
const isPlainGroup = (field: Values) => field.type === "group" && !field.path;
const isApprovalBox = (field: Values) => field.type === "checkbox" && field.key === "approved";

export function asksByCheckbox(form: Values): boolean {
  return partsOf(form).some((field) => isApprovalBox(field) || (isPlainGroup(field) && asksByCheckbox(field)));
}

/** The form for a task that buttons answer. The box's label stays as the question, if it says anything. */
export function withoutApprovalBox(form: Values): Values {
  const components = partsOf(form).flatMap((field): Values[] => {
    if (!isApprovalBox(field)) return [isPlainGroup(field) ? withoutApprovalBox(field) : field];
    const label = typeof field.label === "string" ? field.label : "";
    return /^(approved?\??)?$/i.test(label.trim()) ? [] : [{ id: field.id, type: "text", text: label }];
  });
  return { ...form, components };
}
