import { useIsMutating, useMutation } from "@tanstack/react-query";
import { use, useEffect, useLayoutEffect, useRef, useState } from "react";
import { flushSync } from "react-dom";

import { type FileValue, upload } from "../../api/files";
import { useSession } from "../../api/session";
import { fileName } from "../format";
import { CaseFiles } from "./access";

const UPLOAD = ["upload"];

type Sending = { id: string; file: File; share: number; stop: AbortController };

/** Whether a file on this page is still on its way. What it belongs to must not be sent without it. */
export const useIsUploading = () => useIsMutating({ mutationKey: UPLOAD }) > 0;

/** Uploads files one after another. One that is refused does not stop the rest. */
export function useUploads(accept: string | undefined, onUploaded: (file: FileValue) => void) {
  const { door } = use(CaseFiles);
  const limit = useSession().data?.max_file_bytes ?? door?.limit ?? Infinity;
  const [sending, setSending] = useState<Sending[]>([]);
  const [refusals, setRefusals] = useState<string[]>([]);
  const latest = useRef({ onUploaded, sending });
  useLayoutEffect(() => void (latest.current = { onUploaded, sending }));
  useEffect(() => () => latest.current.sending.forEach(({ stop }) => stop.abort()), []);

  async function send({ id, file, stop: { signal } }: Sending) {
    const onProgress = (share: number) =>
      setSending((all) => all.map((each) => (each.id === id ? { ...each, share } : each)));
    try {
      // The server hangs up on such a file, which a browser reports as a lost connection.
      if (file.size > limit)
        throw new Error(`'${fileName(file)}' is too large. A file may have up to ${limit / 2 ** 20} MB.`);
      const value = await upload(file, { door, accept, signal, onProgress });
      // Drawn at once, so that a file for another row is added to the rows as they now are.
      flushSync(() => latest.current.onUploaded(value));
    } catch (error) {
      const { message } = error as Error;
      const named = message.includes(fileName(file)) ? message : `'${fileName(file)}' was not uploaded. ${message}`;
      if (!signal.aborted) setRefusals((all) => [...all, named]);
    }
    setSending((all) => all.filter((each) => each.id !== id));
  }
  const queue = useMutation({
    mutationKey: UPLOAD,
    mutationFn: async (batch: Sending[]) => {
      for (const each of batch) await send(each);
    },
  });

  function add(files: File[]) {
    const batch = files.map((file) => ({ id: String(Math.random()), file, share: 0, stop: new AbortController() }));
    setRefusals([]);
    setSending((all) => [...all, ...batch]);
    queue.mutate(batch);
  }

  function cancel(one: Sending) {
    one.stop.abort();
    setSending((all) => all.filter((each) => each.id !== one.id));
  }
  return { sending, refusals, add, cancel, refuse: (why: string) => setRefusals([why]) };
}
