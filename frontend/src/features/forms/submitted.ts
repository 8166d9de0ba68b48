import type { Form } from "@bpmn-io/form-js-viewer";

import type { Values } from "../../api/types";

type Path = (string | number)[];
type Instance = { id: string; valuePath: Path };
type Field = { type: string; key?: string; disabled?: boolean; serializeToString?: boolean };

export const at = (data: unknown, path: Path) =>
  path.reduce((part, name) => (part as Values | undefined)?.[name], data);

export function put(data: Values, path: Path, value: unknown) {
  const holder = path
    .slice(0, -1)
    .reduce((part, name, index) => (part[name] ??= typeof path[index + 1] === "number" ? [] : {}) as Values, data);
  holder[path.at(-1)!] = value;
}

/** Each field that the form shows, with the path of its value. */
export function fieldsIn(form: Form): [Field | undefined, Path][] {
  const fields = form.get("formFieldRegistry") as { get(id: string): Field | undefined };
  const instances = form.get("formFieldInstanceRegistry") as { getAll(): Instance[] };
  return instances.getAll().map(({ id, valuePath }) => [fields.get(id), valuePath]);
}

/**
 * Submits a form. form-js leaves out a list that has been emptied, a row that shows no field, and a row's disabled
 * fields. They are put back, since the server tells by them which rows were removed.
 */
export function submitted(form: Form): { data: Values; errors: Values } {
  const { data, errors } = form.submit();
  const held: unknown = form._getState().data;
  for (const [field, valuePath] of fieldsIn(form)) {
    if (field?.type === "dynamiclist" && !field.disabled) {
      const [rows, sent] = [at(held, valuePath), at(data, valuePath) as unknown[] | undefined];
      if (!Array.isArray(rows)) continue;
      const whole = rows.map((_, index) => sent?.[index] ?? {});
      put(data, valuePath, whole);
    } else if (field?.key && field.disabled && valuePath.some((name) => typeof name === "number")) {
      put(data, valuePath, at(held, valuePath));
    }
  }
  return { data, errors };
}
