/** What a person has typed into a task and not sent. It is kept in their browser, and must not outlive the task's data. */
import { useQuery } from "@tanstack/react-query";

import { api, isGone } from "../../api/client";
import { useUser } from "../../api/session";
import type { Values } from "../../api/types";
import { keptFor } from "../../ui";
import type { Row } from "./entered";

/** A task's boxes keep their text under these names, each followed by a slash and the task's id. */
const BOXES = ["form/task", "rows/task", "reason", "answer", "comment"];
const OF_A_TASK = new RegExp(`^(?:${BOXES.join("|")})/([0-9a-f-]{36})$`);

type Store = ReturnType<typeof keptFor>;

function forget(store: Store, task: string): void {
  for (const box of BOXES) store.write(`${box}/${task}`, undefined);
}

export function useTaskDraft(task: string) {
  const store = keptFor(useUser().username);
  const typed = <T>(box: string) => store.read<T>(`${box}/${task}`);
  return {
    /** All of it, by the names of its boxes. */
    read(): Values {
      const boxes = [
        ...Object.entries(typed<Values>("form/task") ?? {}),
        ...(typed<Row[]>("rows/task") ?? []).map(({ name, text }) => [name, text] as const),
        ...Object.entries({ yourReason: typed("reason"), yourAnswer: typed("answer"), toColleagues: typed("comment") }),
      ];
      return Object.fromEntries(boxes.filter(([, value]) => value !== undefined && value !== null && value !== ""));
    },
    forget: () => forget(store, task),
    /** Completes the task. A comment that has not been added yet goes with it. */
    async complete(answer: Values): Promise<void> {
      await api.post(`/tasks/${task}/complete`, { ...answer, comment: typed<string>("comment")?.trim() || undefined });
      forget(store, task);
    },
  };
}

/** Forgets the drafts of tasks that are erased or closed to the person: when Kirto opens, and after each erasure. */
export function useDraftSweep(): void {
  const store = keptFor(useUser().username);
  async function sweep() {
    for (const task of new Set(store.names("").flatMap((name) => OF_A_TASK.exec(name)?.[1] ?? [])))
      await api.get(`/tasks/${task}`).catch((error: unknown) => isGone(error) && forget(store, task));
    return null;
  }
  useQuery({ queryKey: ["erasures"], queryFn: sweep, staleTime: Infinity });
}
