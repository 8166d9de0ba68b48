/** Sums over the tasks that a person has selected. They are exact, and never add across currencies. */
import { isNumber } from "../../../api/json";
import type { Values } from "../../../api/types";

/**
 * What is shown of a task, with the `currencies` of the values that are declared as money. Any other number may be a
 * price or a quantity, so the currency `beside` it only keeps sums apart. That is null if it may be hidden.
 * `sources` say where the values are kept, so that one which several tasks of a case show counts once.
 */
export type Figures = {
  values: Values;
  currencies: Record<string, string>;
  beside?: Record<string, string | null>;
  sources?: Record<string, string>;
};
export type Total = { name: string; currency: string; beside: string; sum: string; count: number };

const LABELS_A_THING = /(^|[._ ])(id|no|nr|number|year)$|[a-z](Id|ID|No|Nr|Number|Year)$/;

export function sumOf(numbers: unknown[]): string {
  const terms = numbers.map((each) => {
    const [, whole, fraction = "", exponent = "0"] = /^(-?\d+)(?:\.(\d+))?(?:e([+-]?\d+))?$/i.exec(String(each))!;
    return { digits: BigInt(whole + fraction), places: fraction.length - Number(exponent) };
  });
  const places = Math.max(0, ...terms.map((term) => term.places));
  const sum = terms.reduce((all, term) => all + term.digits * 10n ** BigInt(places - term.places), 0n);
  const digits = String(sum < 0n ? -sum : sum).padStart(places + 1, "0");
  return `${sum < 0n ? "-" : ""}${places ? `${digits.slice(0, -places)}.${digits.slice(-places)}` : digits}`;
}

/** Of the values that are money, or else of the numbers that are not named like an id. */
export function totalsOf(tasks: Figures[]): Total[] {
  const money = new Set(tasks.flatMap(({ currencies }) => Object.keys(currencies)));
  const isSummed = (name: string) => (money.size ? money.has(name) : !LABELS_A_THING.test(name));
  const groups = new Map<string, unknown[]>();
  const counted = new Set<string>();
  for (const { values, currencies, beside = {}, sources } of tasks) {
    for (const [name, value] of Object.entries(values)) {
      if (!isNumber(value) || !isSummed(name) || beside[name] === null) continue;
      const key = JSON.stringify([name, currencies[name] ?? "", beside[name] ?? ""]);
      const isRepeat = sources && counted.has(`${sources[name]} ${name}`);
      counted.add(`${sources?.[name]} ${name}`);
      groups.set(key, [...(groups.get(key) ?? []), isRepeat ? 0 : value]);
    }
  }
  return [...groups.keys()].sort().map((key) => {
    const [[name, currency, beside], numbers] = [JSON.parse(key) as string[], groups.get(key)!];
    return { name, currency, beside, sum: sumOf(numbers), count: numbers.length };
  });
}
