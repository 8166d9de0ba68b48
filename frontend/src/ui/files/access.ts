/** Where the files on a page come from, and which of them a browser may show. */
import { createContext, use } from "react";

import { isGone } from "../../api/client";
import { contentOf, contentThrough, type FileDoor, type FileValue, wasUploadedHere } from "../../api/files";

/** The case whose values are shown. In a form, it holds `only` the files that the form opened with. */
export const CaseFiles = createContext<{ id?: string; only?: FileValue[]; door?: FileDoor }>({});

/** What reads the file's bytes. Where no case and no upload has them, as in a back-test, there is nothing. */
export function useReader(file: FileValue): ((signal?: AbortSignal) => Promise<Blob>) | undefined {
  const { id, only, door } = use(CaseFiles);
  const isHeld = !only || only.some((each) => each.sha256 === file.sha256);
  if (door && isHeld) return (signal) => contentThrough(door, file, signal);
  const holder = isHeld ? id : undefined;
  if (!holder && !wasUploadedHere(file)) return undefined;
  return (signal) => contentOf(file, holder, signal);
}

export function whyUnread(error: Error): string {
  return isGone(error) ? "This file was erased, or it is not one that you may open." : error.message;
}

/** A page or an SVG is neither, because it can hold a script. */
export const isPicture = (file: FileValue) => /^image\/(png|jpeg|gif|webp)$/.test(file.type);
export const isPdf = (file: FileValue) => file.type === "application/pdf";
export const hasPreview = (file: FileValue) => isPdf(file) || isPicture(file);
