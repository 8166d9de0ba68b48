import { useQueries } from "@tanstack/react-query";

import { api } from "../../../api/client";
import type { Model } from "../../editing";

async function namesIn(model: number): Promise<[string, string][]> {
  const { content } = await api.get<{ content: string }>(`/models/${model}`);
  const { children } = new DOMParser().parseFromString(content, "text/xml").documentElement;
  return [...children].map((each) => [each.id, each.getAttribute("name") || each.id]);
}

/** The names of the definitions, by id, in those of these files that hold several. */
export function useDefinitionNames(models: Model[]): Map<string, string> {
  const queries = [...new Set(models)]
    .filter((model) => model.defines.length > 1)
    .map(({ id, revision }) => ({
      queryKey: ["names", id, revision],
      queryFn: () => namesIn(id),
      staleTime: Infinity,
    }));
  return new Map(useQueries({ queries }).flatMap((query) => query.data ?? []));
}
