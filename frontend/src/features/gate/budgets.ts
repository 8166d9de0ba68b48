/** How a budget is put into words. */
import type { Schemas } from "../../api/client";
import { decimal, money } from "../../ui";

export type Budget = Schemas["GateBudget"];
type Terms = Pick<Budget, "limit" | "unit" | "of" | "per" | "profile" | "scope" | "by" | "file">;

const SCOPES: Record<string, string> = { key: "each key", user: "each person", profile: "all keys together" };

/** A figure with very many digits arrives as a LosslessNumber. */
export const plain = (exact: number): number => Number(String(exact));

export function amount(exact: number, unit: string): string {
  return unit === "calls" || unit === "tokens" ? decimal(exact) : money(exact);
}

export function limitOf({ limit, unit, of, per }: Terms): string {
  return `${amount(limit, unit)} ${of ? `in ${of}` : unit} a ${per}`;
}

export function whose({ profile, scope, by, file }: Terms): string {
  const who = profile
    ? `Profile ${profile}, ${SCOPES[scope]}`
    : `Every profile, ${scope === "profile" ? "each by itself" : SCOPES[scope]}`;
  return [who, by && `by ${by}`, file && `in ${file}`].filter(Boolean).join(", ");
}

export function leftAfter(spent: number, { limit, unit }: Terms): string {
  const left = plain(limit) - plain(spent);
  return `${left > 0 ? amount(left, unit) : "nothing"} left`;
}
