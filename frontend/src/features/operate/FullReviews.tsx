/** The stop switches that take an agent's autonomy away, and leave it running. */
import { Button, Group, Text } from "@mantine/core";

import { api, type Schemas } from "../../api/client";
import { useUser } from "../../api/session";
import { Time } from "../../ui";
import classes from "./operate.module.css";
import { ask } from "./Reason";

type Stop = Schemas["AutonomyStop"];
type Target = Partial<Pick<Stop, "agent" | "definition" | "element" | "segment_key">>;

export function askForFullReview(name: string, target: Target): void {
  ask({
    title: `Return ${name} to full review`,
    consequence: "From now on a person checks every answer. The agent keeps working, and the reviews still count.",
    action: "Return to full review",
    done: "A person checks every answer now",
    send: (why) => api.post("/scorecards/stops", { ...target, why }),
  });
}

function nameOf({ agent, definition, element, segment_key, segment }: Stop): string {
  if (agent) return `The agent ${agent}`;
  return `${segment_key ? `${segment ?? "An erased segment"} at the` : "The"} step ${element} of ${definition}`;
}

function askToRelease(stop: Stop): void {
  ask({
    title: "End the full review",
    consequence: `${nameOf(stop)} can be passed without a person again, wherever the agent's record has earned that.`,
    action: "End full review",
    done: "The full review has ended",
    send: (why) => api.post("/scorecards/stops/release", { id: stop.id, why }),
  });
}

export function FullReviews({ stops }: { stops: Stop[] }) {
  const mayRelease = useUser().may("SET_STOP_SWITCHES");
  return stops.map((stop) => (
    <Group key={stop.id} className={classes.row} justify="space-between" wrap="nowrap">
      <div style={{ overflowWrap: "anywhere" }}>
        <Text size="sm" fw={540}>
          {nameOf(stop)}
        </Text>
        <Text size="xs" c="dimmed">
          {stop.why} ({stop.by}, <Time value={stop.since} />)
        </Text>
      </div>
      {mayRelease && (
        <Button size="xs" w={88} flex="none" aria-label={`Release: ${nameOf(stop)}`} onClick={() => askToRelease(stop)}>
          Release
        </Button>
      )}
    </Group>
  ));
}
