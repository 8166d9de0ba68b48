/** A case's record as the live stream sends it. */
import { useEffect, useState } from "react";

import { isObject, parseJson } from "../../api/json";
import { socketUrl } from "../../api/live";

export type Values = Record<string, unknown>;
export type Pin = { kind: string; key: string; version: number; hash: string; filename: string };
export type Reference = { kind: string; key: string };
export type Input = { kind: string; by?: string; why?: string } & Values;
export type Entry = { kind: string; node?: number; element?: string; id?: number } & Values;
export type Link = {
  seq: number;
  time: string;
  hash: string;
  outline: string[];
  erased: boolean;
  input: Input | null;
  entries: Entry[];
};

/** Links that arrive together are shown together. */
const GATHER_MS = 30;

/** A recorded value for reading: a tagged time becomes its text, and an escaped key loses its extra `$`. */
export function untag(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(untag);
  if (!isObject(value)) return value;
  const pairs = Object.entries(value);
  const [only] = pairs;
  if (only && pairs.length === 1 && /^\$[^$]/.test(only[0])) return untag(only[1]);
  return Object.fromEntries(pairs.map(([name, inner]) => [name.replace(/^\$/, ""), untag(inner)]));
}

/** Every link so far. After a drop, the stream resumes from the last link that arrived. */
export function useRecord(id: string): Link[] {
  const [links, setLinks] = useState<Link[]>([]);
  useEffect(() => {
    const received: Link[] = [];
    let socket: WebSocket;
    let gathering: number | undefined;
    let retry: number | undefined;
    let failures = 0;

    function show() {
      gathering = undefined;
      setLinks([...received]);
    }

    function connect() {
      socket = new WebSocket(socketUrl(`/ws/cases/${id}?after=${received.at(-1)?.seq ?? 0}`));
      socket.onopen = () => (failures = 0);
      socket.onmessage = (event: MessageEvent<string>) => {
        received.push(parseJson<Link>(event.data));
        gathering ??= window.setTimeout(show, GATHER_MS + received.length / 20);
      };
      socket.onclose = () => (retry = window.setTimeout(connect, Math.min(500 * 2 ** failures++, 10_000)));
    }

    connect();
    return () => {
      window.clearTimeout(gathering);
      window.clearTimeout(retry);
      socket.onclose = socket.onmessage = null;
      socket.close();
    };
  }, [id]);
  return links;
}
