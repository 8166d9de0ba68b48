import { useInfiniteQuery } from "@tanstack/react-query";
import { useEffect, useMemo } from "react";

import { api, type Query, type Schemas } from "../../api/client";

export type Found = Schemas["Recall"];

/** Reads page after page to the end, and gives what they come to so far. A null query waits. */
export function useRecall(query: Query | null) {
  const { data, error, refetch, hasNextPage, isFetching, fetchNextPage } = useInfiniteQuery({
    queryKey: ["recall", query],
    queryFn: ({ pageParam }) => api.get<Found>("/recall", { ...query, cursor: pageParam }),
    initialPageParam: null as string | null,
    getNextPageParam: (page) => page.next && new URL(page.next).searchParams.get("cursor"),
    enabled: query !== null,
    refetchOnWindowFocus: false,
    gcTime: 0,
  });
  const read = data?.pages.length;
  useEffect(() => {
    if (hasNextPage && !isFetching && !error) void fetchNextPage();
  }, [hasNextPage, isFetching, error, fetchNextPage, read]);
  const found = useMemo(
    (): Found | undefined =>
      data && {
        ...data.pages.at(-1)!,
        results: data.pages.flatMap((page) => page.results),
        unread: data.pages.flatMap((page) => page.unread),
        numbers: [...new Set(data.pages.flatMap((page) => page.numbers))].sort(),
      },
    [data],
  );
  return { data: error ? undefined : found, error, refetch, isFetching };
}
