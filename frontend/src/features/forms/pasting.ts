/** Copying a field or a group, within a form or from one to another. */
export type Field = {
  id?: string;
  key?: string;
  path?: string;
  layout?: { row?: string };
  components?: Field[];
};

const within = (field: Field): Field[] => [field, ...(field.components ?? []).flatMap(within)];
/** The fields that name a variable. What is inside one with a path only names a part of it. */
const naming = (field: Field): Field[] =>
  field.key || field.path ? [field] : (field.components ?? []).flatMap(naming);

let copied: Field | undefined;

export function copyField(form: Field, id: string | undefined): void {
  copied = within(form).find((each) => each !== form && each.id === id) ?? copied;
}

function unused(name: string, taken: Set<string | undefined>): string {
  let free = name;
  for (let count = 2; taken.has(free); count++) free = `${name}_${count}`;
  taken.add(free);
  return free;
}

/** Puts a copy after the field `id`, or else at the end, and gives the copy's id. */
export function pasteField(form: Field, id: string | undefined): string | undefined {
  if (!copied) return undefined;
  const copy = structuredClone(copied);
  const ids = new Set(within(form).flatMap((each) => [each.id, each.layout?.row]));
  const keys = new Set(within(form).flatMap((each) => [each.key, each.path]));
  const rows = new Map<string, string>();
  for (const field of within(copy)) {
    field.id &&= unused(field.id, ids);
    const row = field.layout?.row;
    if (row) field.layout!.row = rows.get(row) ?? rows.set(row, unused(row, ids)).get(row);
  }
  for (const field of naming(copy)) {
    field.key &&= unused(field.key, keys);
    field.path &&= unused(field.path, keys);
  }
  const siblings = within(form).find((each) => each.components?.some((child) => child.id === id))?.components;
  if (siblings) siblings.splice(siblings.findIndex((each) => each.id === id) + 1, 0, copy);
  else (form.components ??= []).push(copy);
  return copy.id;
}
