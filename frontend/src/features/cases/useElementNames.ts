import { useQuery } from "@tanstack/react-query";

import { api, type Page, type Schemas } from "../../api/client";

/** The elements of one version of a definition, or of its latest. */
export function useElements(definition: string | undefined, version?: number): Schemas["NamedElement"][] {
  const elements = useQuery({
    queryKey: ["elements", definition, version],
    queryFn: () =>
      api.get<Page<Schemas["NamedElement"]>>(`/insights/${encodeURIComponent(definition ?? "")}/elements`, { version }),
    enabled: definition !== undefined,
    staleTime: version ? Infinity : 0,
  });
  return elements.data?.results ?? [];
}

/** Names by element id. `waits` keeps those a case can wait at. */
export function useElementNames(definition: string | undefined, version?: number, waits = false): Map<string, string> {
  const elements = useElements(definition, version).filter((element) => element.waits || !waits);
  return new Map(elements.map(({ id, name }) => [id, name]));
}
