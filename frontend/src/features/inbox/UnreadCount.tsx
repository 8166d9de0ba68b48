import { Badge, VisuallyHidden } from "@mantine/core";

import { useGet } from "../../api/queries";

export type Counts = { mine: number; groups: number; unread: number; overdue: number };

export function useCounts() {
  return useGet<Counts>("tasks", "/tasks/counts");
}

export function UnreadCount() {
  const unread = useCounts().data?.unread;
  if (!unread) return null;
  return (
    <Badge variant="filled" size="sm" radius="xl" px={6} data-testid="unread">
      {unread > 99 ? "99+" : unread}
      <VisuallyHidden> unread</VisuallyHidden>
    </Badge>
  );
}
