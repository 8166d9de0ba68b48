/** A report is the query string of its page, which is also what the API takes. */
import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { api, type Query, type Schemas } from "../../api/client";
import { count, dayInWords, duration, humanize, LOCALE, rounded } from "../../ui";
import { type Field, inWords, useFields } from "../lists";

export type Report = Schemas["CaseReport"];
export type Row = Schemas["ReportRow"];

export const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;
/** A report reads many rows, so it is fetched on a clock and not on every change to a case. */
const REFRESH_MS = 60_000;
const NOT_FILTERS = ["group", "per", "sum", "durations", "period", "dated", "zone", "chart"];

export const OWN_GROUPS: Record<string, { label: string; none?: string }> = {
  "case.started": { label: "Started" },
  "case.ended": { label: "Ended", none: "Not ended" },
  "case.outcome": { label: "Outcome" },
  "case.approver": { label: "Approver", none: "Nobody" },
  "case.definition": { label: "Definition" },
};

export function asQuery(search: URLSearchParams): Query {
  const names = [...search.keys()].filter((name) => name !== "chart");
  return { zone: ZONE, ...Object.fromEntries(names.map((name) => [name, search.getAll(name)])) };
}

/** The answer comes with its own question, since it stays on the page while the next is fetched. */
export function useReport(search: URLSearchParams) {
  const query = asQuery(search);
  return useQuery({
    queryKey: ["reports", query],
    queryFn: async () => ({ report: await api.get<Report>("/reports", query), asked: search.toString() }),
    placeholderData: keepPreviousData,
    refetchInterval: REFRESH_MS,
  });
}

export function periodInWords({ first_day, last_day }: Report): string {
  if (first_day && first_day === last_day) return `on ${dayInWords(first_day)}`;
  const ends = [first_day && `from ${dayInWords(first_day)}`, last_day && `up to ${dayInWords(last_day)}`];
  return ends.filter(Boolean).join(" ");
}

export function periodName(day: string, per: string): string {
  const date = new Date(day);
  if (per === "day") return dayInWords(day);
  if (per === "week") return `Week of ${dayInWords(day)}`;
  if (per === "month") return date.toLocaleDateString(LOCALE, { timeZone: "UTC", month: "short", year: "numeric" });
  return `${per === "quarter" ? `Q${date.getUTCMonth() / 3 + 1} ` : ""}${date.getUTCFullYear()}`;
}

/** One column of a report. `figure` narrows the row to the cases that went into it. */
export type Measure = {
  id: string;
  label: string;
  figure?: "sum" | "duration" | "target";
  value: (row: Row) => unknown;
  text: (value: unknown, row: Row) => string;
};

const asNumber = (value: unknown) => Number(String(value));

function measuresOf(report: Report, sum: Field | undefined, durations: boolean): Measure[] {
  const measures: Measure[] = [
    { id: "count", label: "Cases", value: (row) => row.count, text: (value) => count(asNumber(value)) },
  ];
  if (sum) {
    const amount = (value: unknown, row: Row) => inWords(value, sum.type, row.currency ?? undefined);
    const mean = (value: unknown, { currency }: Row) =>
      currency
        ? `${rounded(value, { minimumFractionDigits: 2, maximumFractionDigits: 2 })} ${currency}`
        : rounded(value, Math.abs(asNumber(value)) < 1 ? { maximumSignificantDigits: 3 } : {});
    measures.push(
      { id: "sum", label: sum.label, figure: "sum", value: (row) => row.sum, text: amount },
      { id: "mean", label: "Mean", figure: "sum", value: (row) => row.mean, text: mean },
    );
  }
  const times = { mean: "Mean time", p50: "Median time", p90: "90% within", p95: "95% within" } as const;
  for (const name of durations ? (Object.keys(times) as (keyof typeof times)[]) : []) {
    const text = (value: unknown) => duration(asNumber(value));
    const value = (row: Row) => row.durations?.[name];
    measures.push({ id: `time.${name}`, label: times[name], figure: "duration", value, text });
  }
  if (report.totals.some((total) => total.met + total.missed > 0)) {
    // Rounded down, so that 100% means all.
    const text = (_: unknown, { met, missed }: Row) =>
      `${Math.floor((100 * met) / (met + missed))}% of ${count(met + missed)}`;
    measures.push({ id: "target", label: "Met its target", figure: "target", value: (row) => row.met_share, text });
  }
  return measures;
}

/** How a report's rows are named, which figures they have, and where each leads. */
export function useReading(report: Report, asked: string) {
  const search = new URLSearchParams(asked);
  const { all } = useFields([], search.get("definition") ?? undefined);
  const fieldOf = (name: string) =>
    all.find((each) => each.name === name) ?? { name, label: humanize(name), type: "text" };
  const [group, sum] = [search.get("group"), search.get("sum")];
  const own = group?.includes(".") ? OWN_GROUPS[group] : undefined;
  const heading = group && (own ?? fieldOf(group)).label;

  function nameOf({ group: value }: Row): string {
    if (!group) return "All cases";
    if (value === null) return own?.none ?? "None";
    if (report.per) return periodName(String(value), report.per);
    if (group === "case.outcome") return humanize(String(value));
    const { type } = fieldOf(group);
    return inWords(value, own ? "text" : type);
  }

  function linkTo(row: Row, { figure }: Pick<Measure, "figure"> = {}): string {
    const filters = new URLSearchParams(
      [...search]
        .filter(([name]) => !NOT_FILTERS.includes(name))
        .map(([name, value]) => [name === "state" ? "status" : name, value]),
    );
    const period = periodInWords(report);
    const words = [
      heading && !report.totals.includes(row) && `${heading}: ${nameOf(row)}`,
      row.currency ? `in ${row.currency}` : sum && report.totals.length > 1 && "no currency",
      period && `${search.get("dated") ?? "started"} ${period}`,
      figure && { sum: "with a number", duration: "finished", target: "target met or missed" }[figure],
    ];
    filters.set("row", row.row);
    filters.set("about", words.filter(Boolean).join(", "));
    if (figure) filters.set("figure", figure);
    return `/cases?${filters}`;
  }

  const measures = measuresOf(report, sum ? fieldOf(sum) : undefined, search.get("durations") === "true");
  const drawn = (id?: string | null) => measures.find((each) => each.id === id) ?? measures[sum ? 1 : 0]!;
  return { report, heading, measures, drawn, nameOf, linkTo };
}
export type Reading = ReturnType<typeof useReading>;
