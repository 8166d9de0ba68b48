/** Reading several tasks, and completing them with the values that were read. */
import { api, ApiError, type Schemas } from "../../../api/client";
import { isNumber, isObject, toJson } from "../../../api/json";
import type { Task, Values } from "../../../api/types";
import { assertionFor } from "../../passkeys";
import type { Figures } from "./totals";

type Facts = Schemas["TaskFacts"];
/** `refusal` says why the task is left out. */
export type Item = { task: Task; facts?: Facts; refusal?: string };

/** The status of a task whose case has moved on since it was read. */
const STALE = 412;

export async function read(tasks: Task[]): Promise<Item[]> {
  const { results } = await api.post<Schemas["ReviewedTasks"]>("/tasks/review", { tasks: tasks.map(({ id }) => id) });
  return results.map(({ facts, refusal }, place) => ({ task: tasks[place]!, facts, refusal }));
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
export function figuresOf({ task, facts }: Item): Figures {
  const { fields, currencies, approves, variables, scopes, case_is_readable } = facts!;
  const declared = { ...fields, ...approves?.values };
  const values = Object.keys(declared).length ? declared : variables;
  // A value to approve may have a field's name and be something else.
  const money = Object.entries(currencies).filter(([name]) => toJson(fields[name]) === toJson(values[name]));
  const others = Object.keys(values).filter((name) => isNumber(values[name]) && !money.some(([each]) => each === name));
  const isField = (name: string) => Object.hasOwn(fields, name) && !Object.hasOwn(approves?.values ?? {}, name);
  const besideOf = (name: string) =>
    currencyBeside(name, { ...values, ...variables }) || (case_is_readable ? "" : null);
  return {
    values,
    currencies: Object.fromEntries(money),
    sources: Object.fromEntries(
      Object.keys(values).map((name) => [name, `${task.case} ${isField(name) ? 0 : scopes[name]}`]),
    ),
    beside: Object.fromEntries(others.map((name) => [name, besideOf(name)])),
  };
}

/** By a task's id, the status and detail that it got. A passkey signs each task in turn. */
async function send(items: Item[], approved: boolean | undefined, reason: string) {
  if (items.length === 0) return new Map<string, Schemas["CompletionResult"]>();
  const tasks = items.map(({ task, facts }) => ({ id: task.id, ...facts! }));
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
    as_of: Object.fromEntries(tasks.map(({ id, as_of }) => [id, as_of])),
    comment: (!name && reason) || undefined,
  });
  return new Map(results.map((result) => [result.id, result]));
}

/** A case also moves on by a comment or a reminder. Its task is still answered if all that was shown of it stands. */
async function sendAgain(stale: Item[], approved: boolean | undefined, reason: string): Promise<Item[]> {
  const checked = (await read(stale.map(({ task }) => task))).map((now, place) =>
    now.refusal || toJson(figuresOf(now)) === toJson(figuresOf(stale[place]!))
      ? now
      : { ...now, refusal: "Its values have changed since you looked." },
  );
  const results = await send(checked.filter(isTaken), approved, reason);
  return checked.map((item) => ({ ...item, refusal: item.refusal ?? results.get(item.task.id)?.detail }));
}

export const isTaken = ({ refusal }: Item) => !refusal;

/** Gives the items again, each that was not completed with its `refusal`. */
export async function complete(items: Item[], approved: boolean | undefined, reason: string): Promise<Item[]> {
  const results = await send(items.filter(isTaken), approved, reason);
  const stale = items.filter(({ task }) => results.get(task.id)?.status === STALE);
  // Whatever becomes of these, the person must learn of those that are done.
  const again = stale.length
    ? await sendAgain(stale, approved, reason).catch(() =>
        stale.map((item) => ({ ...item, refusal: "Its answer was not confirmed. Open it to see how it stands." })),
      )
    : [];
  return items.map(
    (item) =>
      again.find(({ task }) => task.id === item.task.id) ?? {
        ...item,
        refusal: item.refusal ?? results.get(item.task.id)?.detail,
      },
  );
}
