import { useQuery } from "@tanstack/react-query";

import { api, type Page, type Schemas } from "../../api/client";

/** Names by element id, for one version of a definition or its latest. `waits` keeps those a case can wait at. */
export function useElementNames(definition: string | undefined, version?: number, waits = false): Map<string, string> {
  const elements = useQuery({
    queryKey: ["elements", definition, version],
    queryFn: () =>
      api.get<Page<Schemas["NamedElement"]>>(`/insights/${encodeURIComponent(definition ?? "")}/elements`, { version }),
    enabled: definition !== undefined,
    staleTime: version ? Infinity : 0,
  });
  return new Map(elements.data?.results.filter((element) => element.waits || !waits).map(({ id, name }) => [id, name]));
}
