/** Placing and releasing holds, and the notice that all outside calls are held. */
import { Alert, Button, Group, Text } from "@mantine/core";
import { IconHandStop } from "@tabler/icons-react";

import { api, type Schemas } from "../../api/client";
import { useList } from "../../api/queries";
import { useUser } from "../../app/session";
import { Time } from "../../ui";
import { ask } from "./Reason";

export type Hold = Schemas["Hold"];
export type Holdable = { kind: Hold["kind"]; key: string; name: string };

export const ALL_CALLS: Holdable = { kind: "calls", key: "", name: "all outside calls" };

export const WORDS = {
  definition: {
    place: "Suspend",
    release: "Resume",
    state: "Suspended",
    placed:
      "Its cases stand still and no new one starts: no call leaves and no timer fires. Messages that arrive are kept.",
    released: "Its cases go on. Each timer that fell due and each message that was kept is handled once.",
  },
  agent: {
    place: "Stop",
    release: "Release",
    state: "Stopped",
    placed: "The agent makes no further model or tool call, in any case. Its deadline still runs.",
    released: "Every case that waits for this agent goes on.",
  },
  connection: {
    place: "Stop",
    release: "Release",
    state: "Stopped",
    placed: "No task and no agent calls it. The calls wait, and one that is under way ends as usual.",
    released: "The calls that have been waiting are sent.",
  },
  calls: {
    place: "Hold",
    release: "Release",
    state: "Held",
    placed: "No model and no connection is called, in any case. People can go on with their tasks.",
    released:
      "The calls that have been waiting are sent. After a restore, first check with the other systems which calls were made since the backup.",
  },
};

export function useHolds() {
  return useList<Hold>("holds", "/holds", { limit: 200 });
}

export function toggleHold({ kind, key, name }: Holdable, held: boolean): void {
  const words = WORDS[kind];
  const action = held ? words.release : words.place;
  ask({
    title: `${action} ${name}`,
    consequence: held ? words.released : words.placed,
    action,
    color: held ? undefined : "red",
    send: (why) => api.post(held ? "/holds/release" : "/holds", { kind, key, why }),
  });
}

/** For operators and auditors. A restored system starts in this state. */
export function CallsHeld() {
  const hold = useHolds().rows.find(({ kind }) => kind === "calls");
  const operates = useUser().can("operator");
  if (!hold) return null;
  return (
    <Alert color="yellow" icon={<IconHandStop size={18} />} py="sm" aria-label="All outside calls are held">
      <Group justify="space-between" wrap="nowrap">
        <Text size="sm">
          <b>All outside calls are held.</b> {hold.why} ({hold.by && `${hold.by}, `}
          <Time value={hold.since} />)
        </Text>
        {operates && (
          <Button size="xs" my={-4} variant="default" flex="none" onClick={() => toggleHold(ALL_CALLS, true)}>
            Release the calls
          </Button>
        )}
      </Group>
    </Alert>
  );
}
