/**
 * The first part of a query key is its topic: when the server announces that topic, the query is fetched
 * again. That is all a list needs to be live.
 */
import { notifications } from "@mantine/notifications";
import {
  keepPreviousData,
  QueryCache,
  QueryClient,
  useInfiniteQuery,
  useMutation,
  useQuery,
} from "@tanstack/react-query";
import { useMemo } from "react";

import { api, ApiError, isGone, type Page, type Query } from "./client";

export const queryClient = new QueryClient({
  queryCache: new QueryCache({
    onError: (error, query) => {
      if (isGone(error)) query.setState({ data: undefined });
    },
  }),
  defaultOptions: {
    queries: {
      networkMode: "always",
      retry: (failures, error) =>
        failures < 2 && error instanceof ApiError && (error.status === 0 || error.status >= 500),
    },
    mutations: { networkMode: "always" },
  },
});

export function refresh(...topics: string[]): Promise<unknown> {
  return Promise.all(topics.map((topic) => queryClient.invalidateQueries({ queryKey: [topic] })));
}

/** Drops what pages that are no longer open have read, so that Back cannot show it, and reads the open page again. */
export function readAfresh(): Promise<unknown> {
  queryClient.removeQueries({ predicate: (query) => query.getObserversCount() === 0 });
  return queryClient.refetchQueries({ type: "active", stale: true });
}

/** One resource. A null path waits. It is fetched again when `revision` changes. */
export function useGet<T>(topic: string, path: string | null, query?: Query, revision?: number) {
  return useQuery({
    queryKey: revision === undefined ? [topic, path, query] : [topic, path, query, revision],
    queryFn: () => api.get<T>(path ?? "", query),
    enabled: path !== null,
  });
}

/** A cursor-paged list: `rows` holds every page fetched so far. */
export function useList<T>(topic: string, path: string, query?: Query) {
  const pages = useInfiniteQuery({
    queryKey: [topic, path, query, "pages"],
    queryFn: ({ pageParam }) => api.get<Page<T>>(path, { ...query, cursor: pageParam }),
    initialPageParam: null as string | null,
    getNextPageParam: (page) => page.next && new URL(page.next, location.href).searchParams.get("cursor"),
    placeholderData: keepPreviousData,
  });
  const rows = useMemo(() => pages.data?.pages.flatMap((page) => page.results) ?? [], [pages.data]);
  return { ...pages, rows };
}

export function showError(error: unknown): void {
  const message = error instanceof Error ? error.message : String(error);
  notifications.show({
    color: "red",
    title: "That did not work",
    message,
    autoClose: 8000,
    closeButtonProps: { "aria-label": "Dismiss" },
  });
}

export function showDone(message: string): void {
  notifications.show({ color: "green", message, role: "status", closeButtonProps: { "aria-label": "Dismiss" } });
}

type ActionOptions<Result> = {
  /** Topics to fetch again afterwards. */
  refresh?: string[];
  /** A confirmation to show on success. */
  done?: string;
  /** The caller shows `error` itself. */
  quiet?: boolean;
  onSuccess?: (result: Result) => void;
};

/** A change on the server, with its failure shown to the person. */
export function useAction<Result, Input = void>(
  run: (input: Input) => Promise<Result>,
  options: ActionOptions<Result> = {},
) {
  return useMutation<Result, Error, Input>({
    mutationFn: (input: Input) => run(input),
    onSuccess: (result) => {
      if (options.done) showDone(options.done);
      options.onSuccess?.(result);
    },
    onError: options.quiet ? undefined : showError,
    onSettled: () => void refresh(...(options.refresh ?? [])),
  });
}
