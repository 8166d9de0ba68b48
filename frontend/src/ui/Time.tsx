import { useSyncExternalStore } from "react";

import { LOCALE } from "./locale";

const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
const exact = new Intl.DateTimeFormat(LOCALE, { dateStyle: "full", timeStyle: "long" });
const formats = {
  date: new Intl.DateTimeFormat(LOCALE, { dateStyle: "medium" }),
  day: new Intl.DateTimeFormat(LOCALE, { dateStyle: "full" }),
  time: new Intl.DateTimeFormat(LOCALE, { timeStyle: "medium" }),
  full: new Intl.DateTimeFormat(LOCALE, { dateStyle: "medium", timeStyle: "short" }),
};

const TICK_MS = 30_000;
const watchers = new Set<() => void>();
let ticks = 0;
setInterval(() => {
  ticks++;
  watchers.forEach((watcher) => watcher());
}, TICK_MS);

function watch(watcher: () => void) {
  watchers.add(watcher);
  return () => void watchers.delete(watcher);
}

/** The present, read again on every tick. */
export function useNow(): number {
  useSyncExternalStore(watch, () => ticks);
  return new Date().getTime();
}

function fromNow(date: Date): string {
  const minutes = (date.getTime() - Date.now()) / 60_000;
  const size = Math.abs(minutes);
  if (size < 0.75) return minutes > 0.1 ? "in a moment" : "just now";
  if (size < 59.5) return relative.format(Math.round(minutes), "minute");
  if (size < 60 * 36) return relative.format(Math.round(minutes / 60), "hour");
  if (size < 1440 * 14) return `${minutes > 0 ? "in " : ""}${Math.round(size / 1440)} days${minutes > 0 ? "" : " ago"}`;
  return formats.date.format(date);
}

/** A moment in local time, with the exact time on hover. */
export function Time({
  value,
  format = "relative",
}: {
  value: string | number | Date | null | undefined;
  format?: "relative" | keyof typeof formats;
}) {
  useNow();
  if (value === null || value === undefined) return <>—</>;
  const date = new Date(value);
  if (Number.isNaN(date.getTime())) return <>{String(value)}</>;
  return (
    <time dateTime={date.toISOString()} title={exact.format(date)} style={{ whiteSpace: "nowrap" }}>
      {format === "relative" ? fromNow(date) : formats[format].format(date)}
    </time>
  );
}
