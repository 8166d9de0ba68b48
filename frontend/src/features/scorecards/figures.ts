import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { api, type Query, type Schemas } from "../../api/client";
import { rounded } from "../../ui";

export type Card = Schemas["Scorecard"];
/** One agent step, and the filters on its answers. */
export type Scope = { definition: string; element: string; segment_key?: string; agent_version?: string };

/** The key of the one segment of a model that names none. */
export const EVERY_CASE = "all";
/** These read many rows, so they are fetched on a clock, and when a stop switch changes. */
const REFRESH_MS = 15_000;

export function useFigure<T>(figure: string, query: Query, enabled = true) {
  return useQuery({
    queryKey: ["holds", "scorecards", figure, query],
    queryFn: () => api.get<T>(`/scorecards/${figure}`, query),
    placeholderData: keepPreviousData,
    refetchInterval: REFRESH_MS,
    enabled,
  });
}

/** Rounded down unless told otherwise, so that a figure that falls short never reads as one that is enough. */
export const percent = (share: number, round = Math.floor) =>
  `${rounded(round(Number((share * 1000).toFixed(6))) / 10, { maximumFractionDigits: 1 })}%`;

export const interval = ({ low, high }: Schemas["Agreement"]) => `${percent(low)} to ${percent(high, Math.ceil)}`;

export const segmentName = ({ key, name }: { key: string; name: string | null }) =>
  key === EVERY_CASE ? "All cases" : key ? (name ?? "Erased") : "No segment";
