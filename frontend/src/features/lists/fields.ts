/** The fields that models declare, as lists use them. */
import { useSearchParams } from "react-router";

import type { Page, Schemas } from "../../api/client";
import { isNumber } from "../../api/json";
import { useGet } from "../../api/queries";
import { anyNumber, dayInWords, decimal, exactly, humanize, isDay, LOCALE, useUrlState } from "../../ui";

/** An `untyped` one declares no type, so its `type` is a guess from the values at hand. */
export type Field = { name: string; label: string; type: string; untyped?: boolean };
/** A case or a task. */
export type Holder = { definition: string; fields: Record<string, unknown>; currencies: Record<string, string> };

const USUAL_COLUMNS = 6;
const MOMENT = /^\d{4}-\d\d-\d\dT[\d:.]+Z$/;
const moments = new Intl.DateTimeFormat(LOCALE, { dateStyle: "medium", timeStyle: "short" });

export const isNumeric = (field: Field) => field.type === "number" || field.type === "money";

/** For a field that declares none. */
function typeOf(value: unknown): string {
  if (isNumber(value)) return "number";
  if (typeof value === "boolean") return "boolean";
  return isDay(String(value)) ? "date" : MOMENT.test(String(value)) ? "dateTime" : "text";
}

/** A value in the reader's locale. */
export function inWords(value: unknown, type: string, currency?: string): string {
  if (value === undefined || value === null) return "";
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (isNumber(value)) return currency ? asMoney(value, currency) : anyNumber(value);
  const text = String(value);
  if (type === "text") return text;
  return MOMENT.test(text) ? moments.format(new Date(text)) : dayInWords(text);
}

/** With as many decimals as the currency has, so that amounts line up. */
export function asMoney(value: unknown, currency: string): string {
  if (!/^[A-Z]{3}$/.test(currency)) return exactly(value, currency);
  const usual = new Intl.NumberFormat("en", { style: "currency", currency }).resolvedOptions();
  return `${decimal(value, { decimals: usual.maximumFractionDigits })} ${currency}`;
}

export const valueIn = (row: Holder, { name, type }: Field) =>
  Object.hasOwn(row.fields, name)
    ? inWords(row.fields[name], type, Object.hasOwn(row.currencies, name) ? row.currencies[name] : undefined)
    : "";

/**
 * `all` can be filtered and sorted by. `present` are those that these rows hold, in the order of their models.
 * `filling` says that earlier cases are still being given some.
 */
export function useFields(rows: Holder[], definition?: string) {
  const everyones = useGet<Page<Schemas["DeclaredField"]>>("models", "/fields").data?.results ?? [];
  const declared = everyones.filter((each) => !definition || each.definition === definition);
  const listed = new Set(rows.map((row) => row.definition));
  const values = new Map(rows.flatMap((row) => Object.entries(row.fields)));
  const all = new Map<string, Field>();
  const add = (name: string, label: string, type?: string | null) =>
    all.has(name) ||
    all.set(name, {
      name,
      label: label === name ? humanize(name) : label,
      type: type ?? typeOf(values.get(name)),
      untyped: !type,
    });
  for (const each of declared) if (listed.has(each.definition)) add(each.name, each.label, each.type);
  // An earlier version, or another workspace, may have more.
  for (const name of values.keys()) add(name, name);
  for (const each of declared) add(each.name, each.label, each.type);
  return {
    all: [...all.values()],
    present: [...all.values()].filter(({ name }) => values.has(name)),
    filling: declared.some((each) => each.filling),
  };
}

/** The columns are those that the address names, or else the first of the fields that the rows hold. */
export function useColumns(rows: Holder[]) {
  const [url] = useUrlState();
  const { all, present, filling } = useFields(rows, url.definition);
  const named = url.columns?.split(",");
  const shown = named
    ? all.filter(({ name }) => named.includes(name))
    : present.filter(({ name }, place) => place < USUAL_COLUMNS || url.sort?.endsWith(`field.${name}`));
  return { all, shown, filling };
}
export type Columns = ReturnType<typeof useColumns>;

/** The `field.` parameters of the address, each of which may be repeated. */
export function useConditions(): Record<string, string[]> {
  const [search] = useSearchParams();
  const names = [...search.keys()].filter((name) => name.startsWith("field."));
  return Object.fromEntries(names.map((name) => [name, search.getAll(name)]));
}
