import { decimal, rounded } from "./numbers";

/** "orderId", "order_id" and "order-id" all read "Order id". */
export function humanize(name: string): string {
  const words = name
    .replace(
      /(\p{Ll}|\d)(\p{Lu})(?!\p{Lu})/gu,
      (_, before: string, after: string) => `${before} ${after.toLowerCase()}`,
    )
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
    .replace(/[_-]+/g, " ")
    .trim();
  return words ? words.charAt(0).toUpperCase() + words.slice(1) : name;
}

export function count(value: number): string {
  return rounded(value, value >= 100_000 ? { notation: "compact", maximumFractionDigits: 1 } : undefined);
}

export function plural(value: number, noun: string, many = `${noun}s`): string {
  return `${count(value)} ${value === 1 ? noun : many}`;
}

/** A character that reorders text could make "fdp.exe" read as "exe.pdf". */
export const fileName = (file: { name: string }) => file.name.replace(/[\p{Cc}\p{Bidi_Control}]/gu, "\uFFFD");

export function fileSize(bytes: number): string {
  if (bytes < 1000) return plural(bytes, "byte");
  return bytes < 999_500 ? `${Math.round(bytes / 1000)} kB` : `${decimal((bytes / 1e6).toFixed(1))} MB`;
}

/** A span of seconds in its two largest units: "340 ms", "2.5 s", "3 h 20 min". */
export function duration(seconds: number): string {
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 59.5) return `${rounded(seconds, { maximumFractionDigits: seconds < 10 ? 1 : 0 })} s`;
  const [unit, per, large, small] =
    seconds < 3599.5 ? [1, 60, "min", "s"] : seconds < 86_370 ? [60, 60, "h", "min"] : [3600, 24, "d", "h"];
  const whole = Math.round(seconds / unit);
  return `${Math.floor(whole / per)} ${large}${whole % per ? ` ${whole % per} ${small}` : ""}`;
}

/** A sum under 1 keeps the digits that tell one model call from another. */
export function money(exact: unknown, currency = ""): string {
  const value = Number(String(exact));
  const maximumFractionDigits = value < 0.001 ? 6 : value < 1 ? 4 : 2;
  return `${rounded(exact, { minimumFractionDigits: 2, maximumFractionDigits })} ${currency}`.trim();
}

/** An amount with every digit. It has at least two decimals, unless it is whole. */
export function exactly(amount: unknown, currency?: string | null): string {
  return `${decimal(amount, { decimals: String(amount).includes(".") ? 2 : 0 })} ${currency ?? ""}`.trim();
}

/** A webhook or a mailbox signs as "(webhook bank)". This gives "the webhook bank", and null for anyone else. */
export function inboundSender(by: string): string | null {
  return /^\((webhook|mailbox) /.test(by) ? `the ${by.slice(1, -1)}` : null;
}
