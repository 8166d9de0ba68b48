import { Badge } from "@mantine/core";
import { IconClock } from "@tabler/icons-react";

import { Time, useNow } from "./Time";

type Target = { due?: string | null; at_risk?: string | null };

/** How work that is under way stands against its target time, if it has one. */
export function DueBadge({ of: { due, at_risk } }: { of: Target }) {
  const now = useNow();
  if (!due) return null;
  const [color, words] =
    Date.parse(due) <= now
      ? ["red", "Was due"]
      : at_risk && Date.parse(at_risk) <= now
        ? ["yellow", "At risk, due"]
        : ["gray", "Due"];
  return (
    <Badge color={color} leftSection={<IconClock size={12} />}>
      {words} <Time value={due} />
    </Badge>
  );
}
