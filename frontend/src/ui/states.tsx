import { Box, Button, Center, Loader, Skeleton, Stack, Text, ThemeIcon } from "@mantine/core";
import { type Icon, IconAlertTriangle, IconCircleDashed, IconEraser, IconLock, IconMapOff } from "@tabler/icons-react";
import type { ReactNode } from "react";

import { isGone } from "../api/client";

/** A spinner, or with `rows` the outline of a list. */
export function Loading({ rows }: { rows?: number }) {
  return (
    <Stack role="status" aria-label="Loading" p={rows ? "md" : 64} align={rows ? "stretch" : "center"} gap="sm">
      {rows ? Array.from({ length: rows }, (_, row) => <Skeleton key={row} height={30} />) : <Loader color="gray" />}
    </Stack>
  );
}

type EmptyProps = { title: string; icon?: Icon; color?: string; action?: ReactNode; children?: ReactNode };

export function Empty({ title, icon: EmptyIcon = IconCircleDashed, color = "gray", action, children }: EmptyProps) {
  return (
    <Stack align="center" ta="center" gap={4} px="md" py={44}>
      <ThemeIcon variant="light" color={color} size={44} radius={22} mb={8}>
        <EmptyIcon size={22} stroke={1.6} aria-hidden />
      </ThemeIcon>
      <Text fw={600}>{title}</Text>
      {children && (
        <Text c="dimmed" size="sm" maw={420} component="div">
          {children}
        </Text>
      )}
      {action && <Box mt="sm">{action}</Box>}
    </Stack>
  );
}

const GONE: Record<number, [Icon, string]> = {
  403: [IconLock, "This is not open to you"],
  404: [IconMapOff, "This is not here, or is not open to you"],
  410: [IconEraser, "This was erased"],
};

export function Failure({ error, retry }: { error: Error; retry?: () => unknown }) {
  if (isGone(error)) {
    const [icon, title] = GONE[error.status]!;
    return (
      <div role="alert">
        <Empty icon={icon} title={title}>
          {error.message}
        </Empty>
      </div>
    );
  }
  const again = retry && (
    <Button variant="default" onClick={() => void retry()}>
      Try again
    </Button>
  );
  return (
    <div role="alert">
      <Empty icon={IconAlertTriangle} color="red" title="This could not be loaded" action={again}>
        {error.message}
      </Empty>
    </div>
  );
}

type Fetched<T> = { data: T | undefined; error: Error | null; refetch: () => unknown };

/** Shows a query's loading and error states, and otherwise what `children` makes of its data. */
export function Loaded<T>({
  query,
  rows,
  children,
}: {
  query: Fetched<T>;
  rows?: number;
  children: (data: T) => ReactNode;
}) {
  if (query.data !== undefined) return children(query.data);
  return query.error ? <Failure error={query.error} retry={query.refetch} /> : <Loading rows={rows} />;
}

type List = Fetched<unknown> & {
  rows: unknown[];
  hasNextPage: boolean;
  isFetchingNextPage: boolean;
  fetchNextPage: () => unknown;
};

/** The loading, error and empty states of a `useList`, and the button for its next page. */
export function ListStates({ list, empty, children }: { list: List; empty: ReactNode; children: ReactNode }) {
  if (list.data === undefined)
    return list.error ? <Failure error={list.error} retry={list.refetch} /> : <Loading rows={5} />;
  if (list.rows.length === 0) return empty;
  return (
    <>
      {children}
      {list.hasNextPage && (
        <Center p="sm">
          <Button
            variant="subtle"
            size="xs"
            loading={list.isFetchingNextPage}
            onClick={() => void list.fetchNextPage()}
          >
            Show more
          </Button>
        </Center>
      )}
    </>
  );
}
