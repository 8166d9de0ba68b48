/** Days in a person's locale. A day is YYYY-MM-DD, and belongs to no time zone. */
import { LOCALE, type Reading, tidied } from "./locale";

const PLAIN = { timeZone: "UTC", calendar: "gregory", numberingSystem: "latn" } as const;
const EXAMPLE = "2030-12-31";

const inDigits = (locale: string) =>
  new Intl.DateTimeFormat(locale, { ...PLAIN, year: "numeric", month: "2-digit", day: "2-digit" });

export function isDay(text: string): boolean {
  return /^[1-9]\d{3}-\d\d-\d\d$/.test(text) && !!new Date(text).toJSON()?.startsWith(text);
}

/** "Dec 31, 2030" or "31.12.2030". What is no day is returned as it is. */
export function dayInWords(day: string, locale = LOCALE): string {
  return isDay(day) ? new Date(day).toLocaleDateString(locale, { ...PLAIN, dateStyle: "medium" }) : day;
}

/** A day as it stands in a box. `readDay` reads it back unchanged. */
export function typedDay(day: string, locale = LOCALE): string {
  return isDay(day) ? inDigits(locale).format(new Date(day)) : day;
}

/** "mm/dd/yyyy" or "dd.mm.yyyy". */
export function dayPattern(locale = LOCALE): string {
  return tidied(typedDay(EXAMPLE, locale)).replace("2030", "yyyy").replace("12", "mm").replace("31", "dd");
}

/** With the locale's separator, the locale's order holds. With another, only one order may give a day. */
export function readDay(typed: string, locale = LOCALE): Reading {
  const text = tidied(typed);
  if (!text) return { value: "" };
  const [, a, separator, b, c] = /^(\d{1,4}) ?([-./ ]) ?(\d\d?) ?\2 ?(\d{1,4})(?:\.| г\.)?$/.exec(text) ?? [];
  const day = (year = "", month = "", date = "") => `${year}-${month.padStart(2, "0")}-${date.padStart(2, "0")}`;
  const pattern = dayPattern(locale);
  const orders: Record<string, string> = { dd: day(c, b, a), mm: day(c, a, b) };
  const own = pattern[2] === separator && orders[pattern.slice(0, 2)];
  const readings = a?.length === 4 ? [day(a, b, c)] : own ? [own] : Object.values(orders);
  const [one, other] = new Set(readings.filter(isDay));
  if (other)
    return { error: `${text} can be read in two ways. Write ${typedDay(one, locale)} or ${typedDay(other, locale)}.` };
  return one ? { value: one } : { error: `Write a day of the calendar, such as ${typedDay(EXAMPLE, locale)}.` };
}
