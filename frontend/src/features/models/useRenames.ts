/** Asking the server, whenever a field is left or the typing pauses, whether the edit renamed something in use. */
import { useWindowEvent } from "@mantine/hooks";
import { useEffect, useEffectEvent, useRef, useState } from "react";

import { api, type Page, type Schemas } from "../../api/client";
import { useAction } from "../../api/queries";
import { CAPTURE, type Draft, isTextField } from "../editing";

export type Offer = Schemas["RenameOffer"];

const PAUSE_MS = 700;
const PATIENCE_MS = 60_000;

export function useRenames({ model, content, latest, replace }: Draft) {
  const [offers, setOffers] = useState<Offer[]>([]);
  // It stays behind while a name is being typed and while an offer stands, so that the offer is of the whole change.
  const before = useRef(content);
  const asking = useRef(Promise.resolve());
  const asked = useRef<{ before: string; content: string; offers: Offer[] }>(undefined);

  function ask(finished: boolean) {
    const content = latest();
    async function compare() {
      const edit = { before: before.current, content };
      if (asked.current?.before !== edit.before || asked.current.content !== content) {
        const signal = AbortSignal.timeout(PATIENCE_MS);
        const path = `/models/${model.id}/renames`;
        const reply = edit.before === content ? null : await api.post<Page<Offer>>(path, edit, { signal });
        asked.current = { ...edit, offers: reply?.results ?? [] };
      }
      if (before.current !== edit.before) return;
      setOffers(asked.current.offers);
      if (finished && !asked.current.offers.length) before.current = content;
    }
    // After a failure the next edit asks again, from the same start. The toolbar tells of an outage.
    asking.current = asking.current.then(compare).catch(() => undefined);
  }

  const paused = useEffectEvent(() => ask(!isTextField(document.activeElement)));
  useEffect(() => {
    const timer = window.setTimeout(paused, PAUSE_MS);
    return () => window.clearTimeout(timer);
  }, [content]);
  useWindowEvent("focusout", ({ target }) => isTextField(target) && window.setTimeout(() => ask(true)), CAPTURE);

  const accept = useAction(
    async ({ kind, old, new: name }: Offer) => {
      // What is typed while the server works would be lost under its answer, so that answer is asked for again.
      for (let sent; sent !== latest();) {
        sent = latest();
        const body = { content: sent, kind, old, new: name };
        const { content: renamed } = await api.post<Schemas["Renamed"]>(`/models/${model.id}/rename-uses`, body);
        if (renamed !== null && sent === latest()) replace((sent = renamed));
      }
      if (offers.length === 1) dismiss();
      asked.current = undefined;
      ask(true);
    },
    { refresh: ["models", "scenarios"], done: "The uses are renamed" },
  );

  function dismiss() {
    before.current = latest();
    setOffers([]);
  }

  return { offers, accept, dismiss };
}
