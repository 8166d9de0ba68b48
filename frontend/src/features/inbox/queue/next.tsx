/** Going from one task straight to the next. */
import { Switch } from "@mantine/core";
import { createContext, use } from "react";

import { showDone } from "../../../api/queries";
import { useUser } from "../../../api/session";
import type { Task } from "../../../api/types";
import { keptFor, type Place, useGoTo, useKept } from "../../../ui";

const KEPT = "complete-and-next";

export const NextTask = createContext<Place | undefined>(undefined);

/** The first open task below the current one, or else from the top. Those that a colleague holds come last. */
export function following(rows: Task[], current: string | undefined, me: string): Task | undefined {
  const place = rows.findIndex(({ id }) => id === current);
  const open = [...rows.slice(place + 1), ...rows.slice(0, Math.max(place, 0))].filter(
    (task) => task.status === "open",
  );
  return open.find(({ assignee }) => !assignee || assignee === me) ?? open[0];
}

/** What to call once the task is completed. It does nothing if the person has gone elsewhere by then. */
export function useGoOn(task: Task): (approved: unknown) => void {
  const [next, goTo, { username }] = [use(NextTask), useGoTo(), useUser()];
  return (approved) => {
    if (!next || !keptFor(username).read(KEPT) || !location.pathname.endsWith(task.id)) return;
    const verb = approved === true ? "Approved" : approved === false ? "Rejected" : "Completed";
    showDone(`${verb}: ${[task.title, task.business_key].filter(Boolean).join(", ")}`);
    goTo(next);
  };
}

export function CompleteAndNext({ mt }: { mt?: string }) {
  const [on = false, setOn] = useKept<boolean>(KEPT);
  return (
    use(NextTask) && (
      <Switch
        mt={mt}
        label="Complete and next"
        description="Your answer opens the next task."
        checked={on}
        onChange={(event) => setOn(event.currentTarget.checked || undefined)}
      />
    )
  );
}
