/** The names that the checker knows at an element. */
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect } from "react";

import { api, type Schemas } from "../../api/client";

export type Suggestions = Schemas["Suggestions"];

export const NO_SUGGESTIONS: Suggestions = { variables: [], result: [], read: [] };

/** Each save brings a new list of `problems`, and may have changed the variables. */
export function useSuggestions(model: number | undefined, element: string | undefined, problems: unknown): Suggestions {
  const enabled = model !== undefined && element !== undefined;
  const { data, refetch } = useQuery({
    queryKey: ["suggestions", model, element],
    queryFn: () => api.get<Suggestions>(`/models/${model}/suggestions?element=${encodeURIComponent(element!)}`),
    enabled,
    staleTime: 0,
    placeholderData: keepPreviousData,
  });
  useEffect(() => {
    if (enabled) void refetch();
  }, [enabled, refetch, problems]);
  return data ?? NO_SUGGESTIONS;
}
