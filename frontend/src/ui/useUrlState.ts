import { useCallback } from "react";
import { useNavigate, useSearchParams } from "react-router";

type Changes = Record<string, string | number | null | undefined>;

/** Filters and selections kept in the query string. An empty value removes its parameter. */
export function useUrlState(): [Record<string, string | undefined>, (changes: Changes) => void] {
  const [search] = useSearchParams();
  const navigate = useNavigate();
  const change = useCallback(
    (changes: Changes) => {
      const next = new URLSearchParams(location.search);
      for (const [name, value] of Object.entries(changes)) {
        if (value === null || value === undefined || value === "") next.delete(name);
        else next.set(name, String(value));
      }
      void navigate({ pathname: location.pathname, search: next.toString() }, { replace: true, flushSync: true });
    },
    [navigate],
  );
  return [Object.fromEntries(search), change];
}
