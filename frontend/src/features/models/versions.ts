import type { Page, Schemas } from "../../api/client";
import { useGet } from "../../api/queries";

export type Version = Schemas["PublishedVersion"];

/** Newest first. */
export function useVersions(model: number) {
  return useGet<Page<Version>>("models", `/models/${model}/versions`);
}

export function useVersionContent(model: number, version: Version | undefined) {
  return useGet<{ content: string }>("version", version ? `/models/${model}/versions/${version.hash}` : null);
}
