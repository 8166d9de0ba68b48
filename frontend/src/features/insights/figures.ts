import { useQuery } from "@tanstack/react-query";

import { api, type Query } from "../../api/client";
import { decimal, LOCALE } from "../../ui";

export type Scope = { definition: string; days: number; version?: number };

const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;
/** These read many rows, so they are fetched on a clock and not on every change to a case. */
export const REFRESH_MS = 15_000;

export function useFigure<T>({ definition, days, version }: Scope, figure: string, more?: Query) {
  return useQuery({
    queryKey: ["insights", definition, figure, days, version, more],
    queryFn: () =>
      api.get<T>(`/insights/${encodeURIComponent(definition)}/${figure}`, { days, version, zone: ZONE, ...more }),
    placeholderData: (previous, query) => (query?.queryKey[1] === definition ? previous : undefined),
    refetchInterval: REFRESH_MS,
  });
}

export function stepLabel(at: string, unit: string): string {
  const clock = { hour: "numeric", minute: "2-digit" } as const;
  const format =
    unit === "minute"
      ? clock
      : unit === "hour"
        ? ({ weekday: "short", ...clock } as const)
        : ({ month: "short", day: "numeric" } as const);
  return new Date(at).toLocaleString(LOCALE, format);
}

export function percent(part: number, whole: number): string {
  const share = (100 * part) / whole;
  return `${share > 0 && share < 1 ? decimal(share.toFixed(1)) : Math.round(share)}%`;
}

export function casesLink({ definition, version }: Scope, more: Record<string, string> = {}): string {
  return `/cases?${new URLSearchParams({ definition, ...(version && { version: String(version) }), ...more })}`;
}
