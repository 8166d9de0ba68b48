/** The files that a case has pinned, and the names of their elements. */
import { useQueries, useQuery } from "@tanstack/react-query";

import { api } from "../../api/client";
import type { Pin } from "./record";

export type Element = { name: string; type: string; target?: string };
export type Drawing = { pin: Pin; xml: string; elements: Map<string, Element> };

function sourceQuery(id: string, hash: string | undefined) {
  return {
    queryKey: ["source", hash],
    queryFn: () => api.text(`/cases/${id}/sources/${hash}`),
    staleTime: Infinity,
    enabled: !!hash,
  };
}

export function useSource(id: string, hash: string | undefined) {
  return useQuery(sourceQuery(id, hash));
}

/** A plan item with no name of its own goes by its definition's. */
export function elementsIn(xml: string): Map<string, Element> {
  const nodes = new Map(
    [...new DOMParser().parseFromString(xml, "text/xml").querySelectorAll("[id]")].map((node) => [node.id, node]),
  );
  return new Map(
    [...nodes].map(([id, node]) => {
      const definition = nodes.get(node.getAttribute("definitionRef") ?? "") ?? node;
      const name = (node.getAttribute("name") || definition.getAttribute("name") || "").replace(/\s+/g, " ").trim();
      return [id, { name, type: definition.localName, target: node.getAttribute("targetRef") ?? undefined }];
    }),
  );
}

function present(results: { data?: Drawing }[]): Drawing[] {
  return results.flatMap((result) => result.data ?? []);
}

/** The processes and cases among the pins, as they arrive. */
export function useDrawings(id: string, pins: Pin[]): Drawing[] {
  return useQueries({
    queries: pins
      .filter((pin) => pin.kind === "process" || pin.kind === "case")
      .map((pin) => ({
        queryKey: ["drawing", pin.hash, pin.key, pin.version],
        queryFn: async (): Promise<Drawing> => {
          const xml = await sourceQuery(id, pin.hash).queryFn();
          return { pin, xml, elements: elementsIn(xml) };
        },
        staleTime: Infinity,
      })),
    combine: present,
  });
}
