import { useEffect, useState } from "react";

import { queryClient, readAfresh } from "./queries";
import { checkSession } from "./session";
import { WORKSPACE } from "./workspace";

/** However busy the server is, a list is fetched again at most this often. */
const REFRESH_MS = 700;

export function socketUrl(path: string): string {
  const url = new URL(path, `${location.protocol === "https:" ? "wss" : "ws"}://${location.host}`);
  url.searchParams.set("workspace", WORKSPACE);
  return url.href;
}

/** Keeps queries current from the server's notices. Returns false while the connection is down. */
export function useLiveUpdates(): boolean {
  const [connected, setConnected] = useState(true);
  useEffect(() => {
    let socket: WebSocket;
    let retry: number | undefined;
    let pause: number | undefined;
    let failures = 0;
    const stale = new Set<string>();

    function flush() {
      pause = stale.size ? window.setTimeout(flush, REFRESH_MS) : undefined;
      for (const topic of [...stale]) {
        // An answer on its way may be older than the notice, so the topic waits for the next round.
        if (queryClient.isFetching({ queryKey: [topic] })) continue;
        stale.delete(topic);
        if (topic === "erasures") void readAfresh();
        void queryClient.invalidateQueries({ queryKey: [topic] });
      }
    }

    function notice(...topics: string[]) {
      for (const topic of topics) stale.add(topic);
      if (pause === undefined) flush();
    }

    function connect() {
      socket = new WebSocket(socketUrl("/ws/updates"));
      socket.onopen = () => {
        // A case may have been erased while no notice could arrive.
        if (failures) notice("erasures");
        failures = 0;
        setConnected(true);
        notice("tasks", "cases", "gate");
      };
      socket.onmessage = (event: MessageEvent<string>) => notice((JSON.parse(event.data) as { topic: string }).topic);
      socket.onclose = () => {
        setConnected(false);
        // A browser is not told why a socket was refused.
        checkSession();
        retry = window.setTimeout(connect, Math.min(500 * 2 ** failures++, 10_000));
      };
    }

    connect();
    return () => {
      window.clearTimeout(retry);
      window.clearTimeout(pause);
      socket.onclose = socket.onmessage = null;
      socket.close();
    };
  }, []);
  return connected;
}
