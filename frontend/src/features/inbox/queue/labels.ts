import type { Task } from "../../../api/types";
import { humanize } from "../../../ui";
import { useFields } from "../../lists";

/** What the lists call a field of these tasks, and otherwise a variable's name in words. */
export function useLabels(tasks: Task[]): (name: string) => string {
  const { present } = useFields(tasks);
  return (name) => present.find((field) => field.name === name)?.label ?? humanize(name.replaceAll(".", " "));
}
