/** Numbers in a person's locale. They go to and from text as digits, and never through a float. */
import { LOCALE, type Reading, tidied } from "./locale";

const MOST_DECIMALS = 100;
const formats = new Map<string, Intl.NumberFormat>();

function formatFor(locale: string, options: Intl.NumberFormatOptions): Intl.NumberFormat {
  const key = JSON.stringify([locale, options]);
  if (!formats.has(key)) formats.set(key, new Intl.NumberFormat(locale, { numberingSystem: "latn", ...options }));
  return formats.get(key)!;
}

/** For a figure that may be rounded. */
export function rounded(value: unknown, options: Intl.NumberFormatOptions = {}, locale = LOCALE): string {
  return formatFor(locale, options).format(String(value) as Intl.StringNumericLiteral);
}

export function marksOf(locale = LOCALE): { decimal: string; group: string } {
  const parts = formatFor(locale, {}).formatToParts(1234567.5);
  const mark = (type: string) => parts.find((part) => part.type === type)!.value;
  return { decimal: mark("decimal"), group: mark("group") };
}

type Style = { decimals?: number; grouped?: boolean; locale?: string };

/** Every digit of a number, with at least so many `decimals`. What is no number is returned as it is. */
export function decimal(value: unknown, { decimals = 0, grouped = true, locale = LOCALE }: Style = {}): string {
  const text = String(value);
  const parts = /^-?\d+(?:\.(\d+))?(?:e([+-]?\d+))?$/i.exec(text);
  const places = Math.max(decimals, (parts?.[1]?.length ?? 0) - Number(parts?.[2] ?? 0));
  if (!parts || places > MOST_DECIMALS || !Number.isFinite(Number(text))) return text;
  const digits = { minimumFractionDigits: places, maximumFractionDigits: places };
  return rounded(text, { ...digits, useGrouping: grouped ? "auto" : false }, locale);
}

/** A number as it stands in a box. `readNumber` reads it back unchanged. */
export const typedNumber = (value: unknown, locale = LOCALE) => decimal(value, { grouped: false, locale });

/** A whole number may be a year or an id, so only one with decimals is grouped. */
export const anyNumber = (value: unknown) => decimal(value, { grouped: String(value).includes(".") });

/** Thousands in threes, or in twos before the last three as in India. */
const GROUPED = /^(?:\d*|[1-9]\d{0,2}(?:_\d{3})+|[1-9]\d?(?:_\d{2})+_\d{3})$/;

function withDecimalMark(text: string, mark: string): string | undefined {
  const [whole, fraction = "", ...more] = text.split(mark);
  const groups = whole.replace(/[., '’]/g, "_");
  if (more.length || !GROUPED.test(groups) || !/^\d*$/.test(fraction)) return undefined;
  return `${groups.replace(/_|^0+/g, "") || "0"}${fraction && `.${fraction}`}`;
}

/**
 * The locale's decimal mark always counts as one. The other mark is taken where the text has only one reading, so a
 * German's "12.5" is 12.5, while their "1.234" gets a message.
 */
export function readNumber(typed: string, locale = LOCALE): Reading {
  const text = tidied(typed);
  if (!text) return { value: "" };
  const own = marksOf(locale).decimal;
  const unsigned = text.replace(/^[-+−–]\s*/, "");
  const [first, second] = [own, own === "," ? "." : ","].map((mark) => withDecimalMark(unsigned, mark));
  const digits = first ?? second;
  if (!digits || !/\d/.test(text) || text.includes("_"))
    return { error: `Write a number such as ${decimal("1234.56", { locale })}.` };
  const sign = /^[-−–]/.test(text) ? "-" : "";
  if (first && second && first !== second && !text.includes(own)) {
    const [one, other] = [first, second.replace(/\.?0+$/, "")].map((each) => typedNumber(sign + each, locale));
    return { error: `${text} can be read in two ways. Write ${one} or ${other}.` };
  }
  return { value: sign + digits };
}
