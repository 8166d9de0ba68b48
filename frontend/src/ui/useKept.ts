import { useCallback, useState } from "react";

import { parseJson, toJson } from "../api/json";
import { useUser } from "../api/session";
import { IS_PUBLIC, pageUrl } from "../api/workspace";

const PREFIX = "kirto.kept.";
const LIFETIME_MS = 30 * 86_400_000;

type Kept<T> = { at: number; value: T };

export function forgetExpired(): void {
  for (const key of Object.keys(localStorage).filter((each) => each.startsWith(PREFIX))) {
    if (parseJson<Kept<unknown>>(localStorage[key] as string).at < Date.now() - LIFETIME_MS)
      localStorage.removeItem(key);
  }
}

/** What this browser keeps for a user in this workspace. Writing `undefined` forgets a value. */
export function keptFor(username: string) {
  const storage = IS_PUBLIC ? sessionStorage : localStorage;
  const prefix = `${PREFIX}${username}/${pageUrl("/").slice(1)}`;
  return {
    read: <T>(name: string) => parseJson<Kept<T> | null>(storage.getItem(prefix + name) ?? "null")?.value,
    write(name: string, value: unknown) {
      if (value === undefined) storage.removeItem(prefix + name);
      else storage.setItem(prefix + name, toJson({ at: Date.now(), value }));
    },
    names: (start: string) =>
      Object.keys(storage).flatMap((key) => (key.startsWith(prefix + start) ? key.slice(prefix.length) : [])),
  };
}

/** State that survives a reload, for this user in this browser. Setting `undefined` forgets it. */
export function useKept<T>(name: string): [T | undefined, (value: T | undefined) => void] {
  const { username } = useUser();
  const [value, setValue] = useState(() => keptFor(username).read<T>(name));
  const keep = useCallback(
    (next: T | undefined) => {
      setValue(next);
      keptFor(username).write(name, next);
    },
    [username, name],
  );
  return [value, keep];
}
