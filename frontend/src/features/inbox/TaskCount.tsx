import { Badge, VisuallyHidden } from "@mantine/core";

import type { Schemas } from "../../api/client";
import { useGet } from "../../api/queries";

export function useCounts() {
  return useGet<Schemas["TaskCounts"]>("tasks", "/tasks/counts", { everywhere: true });
}

/** The same number as on the inbox's To do. It is filled while any of those tasks is unread. */
export function TaskCount() {
  const { open, unread } = useCounts().data ?? {};
  if (!open) return null;
  const words = ` waiting${unread ? `, ${unread} unread` : ""}`;
  return (
    <Badge variant={unread ? "filled" : "light"} size="sm" radius="xl" px={6} title={open + words}>
      {open > 99 ? "99+" : open}
      <VisuallyHidden>{words}</VisuallyHidden>
    </Badge>
  );
}
