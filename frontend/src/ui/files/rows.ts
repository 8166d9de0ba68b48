import { filesIn, type FileValue, isFile } from "../../api/files";
import { readable } from "../../api/json";

/** In a row of name, type and value, these types hold their files as JSON text. */
export const FILE_TYPES = ["File", "Files"] as const;
export type FileType = (typeof FILE_TYPES)[number];

export const isFileType = (type: string): type is FileType => type === "File" || type === "Files";

export function fileTypeOf(value: unknown): FileType | undefined {
  if (isFile(value)) return "File";
  return Array.isArray(value) && value.length > 0 && value.every(isFile) ? "Files" : undefined;
}

/** The value of such a row. It is undefined while no file has been chosen. */
export function chosenFiles(type: FileType, text: string): FileValue | FileValue[] | undefined {
  const value = readable(text);
  if (type === "File") return filesIn(value)[0];
  return fileTypeOf(value) ? [value as FileValue].flat() : undefined;
}
