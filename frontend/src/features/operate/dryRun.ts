import { keepPreviousData, useInfiniteQuery, useQueries } from "@tanstack/react-query";
import { useEffect } from "react";

import { api, type Page, type Schemas } from "../../api/client";

/** As many as one batch takes by id. */
export const MOST_CASES = 10_000;

export type Question = {
  definition: string;
  version: number;
  from_version?: number;
  cases?: string[];
  mapping: Record<string, string>;
};

/** A verdict for every case in question, page after page. */
export function useDryRun(question: Question) {
  const pages = useInfiniteQuery({
    queryKey: ["dry-run", question],
    queryFn: ({ pageParam, signal }) =>
      api.post<Schemas["MigrationPreview"]>("/migrations/preview", { ...question, after: pageParam }, { signal }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page, all) =>
      (all.flatMap(({ results }) => results).length < MOST_CASES && page.next) || undefined,
    placeholderData: keepPreviousData,
    refetchOnWindowFocus: false,
    gcTime: 0,
  });
  const { hasNextPage, isFetching, isError, fetchNextPage } = pages;
  useEffect(() => {
    if (hasNextPage && !isFetching && !isError) void fetchNextPage();
  }, [hasNextPage, isFetching, isError, fetchNextPage]);
  const all = pages.data?.pages;
  return {
    error: pages.error,
    refetch: pages.refetch,
    running: isFetching || (hasNextPage && !isError),
    data: all && {
      total: all[0].total,
      verdicts: all.flatMap(({ results }) => results),
      mapping: Object.assign({}, ...all.map(({ mapping }) => mapping)) as Record<string, string>,
    },
  };
}

/** The names of the elements of several versions, by id. */
export function useElementsOf(definition: string, versions: number[]): Map<string, string> {
  const lists = useQueries({
    queries: versions.map((version) => ({
      queryKey: ["elements", definition, version],
      queryFn: () =>
        api.get<Page<Schemas["NamedElement"]>>(`/insights/${encodeURIComponent(definition)}/elements`, { version }),
      staleTime: Infinity,
    })),
  });
  return new Map(lists.flatMap(({ data }) => data?.results ?? []).map(({ id, name }) => [id, name]));
}
