import type { Schemas } from "../../api/client";
import type { FileValue } from "../../api/files";
import { isNumber, toJson } from "../../api/json";
import type { Path } from "../forms";

export type Citation = Omit<Schemas["Citation"], "file"> & { file: FileValue | null };

/** A form rounds a long number, and may hold a number as text. */
export function isUnchanged({ value: cited }: Citation, value: unknown): boolean {
  if (isNumber(cited)) return value !== null && value !== "" && Number(String(cited)) === Number(String(value));
  return toJson(cited ?? "") === toJson(value ?? "");
}

const columnOf = (path: unknown[]) => toJson(path.map((part) => (typeof part === "number" ? 0 : part)));

/** Rows move up when one is removed, so in a list a citation follows its value. */
export function citationOf(citations: Citation[], path: Path, value: unknown): Citation | undefined {
  const column = citations.filter((each) => columnOf(each.path) === columnOf(path));
  const here = column.find((each) => toJson(each.path) === toJson(path));
  return here && isUnchanged(here, value) ? here : (column.find((each) => isUnchanged(each, value)) ?? here);
}
