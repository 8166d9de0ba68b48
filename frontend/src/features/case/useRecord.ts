/** A case's record as the live stream sends it. */
import { useEffect, useState } from "react";

import { parseJson } from "../../api/json";
import { socketUrl } from "../../api/live";
import { refresh } from "../../api/queries";
import type { Link } from "../../api/record";

/** Links that arrive together are shown together. */
const GATHER_MS = 30;
const ACCESS_ENDED = 4403;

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
      socket.onclose = ({ code }) => {
        // Reading the case again gives the refusal, which clears the page.
        if (code === ACCESS_ENDED) void refresh("cases");
        retry = window.setTimeout(connect, Math.min(500 * 2 ** failures++, 10_000));
      };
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
