import { Badge, type BadgeProps } from "@mantine/core";

import { humanize } from "./format";

const COLORS: Record<string, string> = {
  active: "blue",
  running: "blue",
  open: "blue",
  waiting: "blue",
  completed: "green",
  approved: "green",
  allowed: "green",
  verified: "green",
  passed: "green",
  incident: "red",
  failed: "red",
  rejected: "red",
  denied: "red",
  refused: "red",
  overdue: "red",
  suspended: "yellow",
  draft: "yellow",
};

export function StatusBadge({ status, children, ...rest }: { status: string } & BadgeProps) {
  return (
    <Badge color={COLORS[status] ?? "gray"} {...rest}>
      {children ?? humanize(status)}
    </Badge>
  );
}
