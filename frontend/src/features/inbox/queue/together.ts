/** Reading several tasks, and completing them with the values that were read. */
import { api, ApiError, isGone, type Schemas } from "../../../api/client";
import { isNumber, isObject, toJson } from "../../../api/json";
import type { Task, TaskDetail, Values } from "../../../api/types";
import { assertionFor } from "../../passkeys";
import type { Figures } from "./totals";

/** `refusal` says why the task is left out. */
export type Item = { task: Task; detail?: TaskDetail; refusal?: string };

export async function read(task: Task): Promise<Item> {
  try {
    const detail = await api.get<TaskDetail>(`/tasks/${task.id}`);
    const closed = detail.completed_by ? `${detail.completed_by} has completed it.` : "It is no longer needed.";
    return {
      task,
      detail,
      refusal: detail.status === "open" ? (detail.obstacle ?? detail.alone ?? undefined) : closed,
    };
  } catch (error) {
    if (error instanceof ApiError && isGone(error)) return { task, refusal: error.message };
    throw error;
  }
}

const CODES = new Set(Intl.supportedValuesOf("currency"));

/** The currency that stands beside a value, or else at the top: named as one, or else spelled as one. */
function currencyBeside(name: string, variables: Values): string {
  const holder = name
    .split(".")
    .slice(0, -1)
    .reduce<unknown>((part, key) => (isObject(part) ? part[key] : undefined), variables);
  for (const values of [holder, variables].filter(isObject)) {
    const texts = Object.entries(values).filter((entry): entry is [string, string] => typeof entry[1] === "string");
    const named = texts.filter(([key]) => /currency/i.test(key));
    const found = named.length ? named : texts.filter(([, text]) => CODES.has(text));
    if (found.length) return [...new Set(found.map(([, text]) => text.trim().toUpperCase()))].sort().join("/");
  }
  return "";
}

/** The case's fields and the values to approve. A task that has neither shows its variables. */
export function figuresOf({ fields, currencies, approves, variables, case_is_readable }: TaskDetail): Figures {
  const declared = { ...fields, ...approves?.values };
  const values = Object.keys(declared).length ? declared : variables;
  // A value to approve may have a field's name and be something else.
  const money = Object.entries(currencies).filter(([name]) => toJson(fields[name]) === toJson(values[name]));
  const others = Object.keys(values).filter((name) => isNumber(values[name]) && !money.some(([each]) => each === name));
  const besideOf = (name: string) =>
    currencyBeside(name, { ...values, ...variables }) || (case_is_readable ? "" : null);
  return {
    values,
    currencies: Object.fromEntries(money),
    beside: Object.fromEntries(others.map((name) => [name, besideOf(name)])),
  };
}

/** The server holds a yes to the values that a task approves. This does the same for the rest of what was shown. */
async function unlessChanged(item: Item): Promise<Item> {
  const now = await read(item.task);
  if (now.refusal) return { ...item, refusal: now.refusal };
  const same = toJson(figuresOf(now.detail!)) === toJson(figuresOf(item.detail!));
  return same ? item : { ...item, refusal: "Its values have changed since you looked." };
}

/** Gives the items again, each that was not completed with its `refusal`. A passkey signs each task in turn. */
export async function complete(items: Item[], approved: boolean | undefined, reason: string): Promise<Item[]> {
  const checked = await Promise.all(items.map((item) => (item.refusal ? item : unlessChanged(item))));
  const tasks = checked.filter(({ refusal }) => !refusal).map(({ detail }) => detail!);
  if (tasks.length === 0) return checked;
  const name = tasks.every((task) => task.reason_variable === tasks[0].reason_variable) && tasks[0].reason_variable;
  const variables = { approved, ...(name && reason && { [name]: reason }) };
  const seen = Object.fromEntries(tasks.flatMap(({ id, approves }) => (approves ? [[id, approves.values]] : [])));
  const assertions: Values = {};
  for (const { id } of approved ? tasks.filter((task) => task.approves?.signed) : []) {
    // A task that gets no challenge is refused below, with its cause. A closed prompt stops everything.
    assertions[id] = await assertionFor(`/tasks/${id}/challenge`, { variables, seen: seen[id] }).catch(
      (error: unknown) => (error instanceof ApiError ? undefined : Promise.reject(error as Error)),
    );
  }
  const { results } = await api.post<Schemas["CompletionResults"]>("/tasks/complete", {
    tasks: tasks.map(({ id }) => id),
    variables,
    seen,
    assertions,
    comment: (!name && reason) || undefined,
  });
  return checked.map((item) => ({
    ...item,
    refusal: item.refusal ?? results.find(({ id }) => id === item.task.id)?.detail,
  }));
}
