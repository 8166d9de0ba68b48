/** A draft that saves as it is edited, and whose edits can be undone. */
import { useEffect, useState } from "react";

import { historyOf } from "./history";
import { type Checked, hasUnsaved, type Opened, type Saving } from "./saver";
import { finishTyping, useTypingRun } from "./typing";

export function useDraft(opened: Opened) {
  const { saver } = opened;
  const [model, setModel] = useState<Checked>(opened);
  const [saving, setSaving] = useState<Saving>(saver.state);
  const [history] = useState(() => historyOf(`${saver.user}/${opened.id}`, opened.content));
  const present = () => ({ content: history.present, canUndo: history.canUndo, canRedo: history.canRedo });
  const [shown, setShown] = useState(() => ({ ...present(), edition: 0 }));
  const typingRun = useTypingRun();

  useEffect(() => {
    const unwatch = saver.watch({ onSaved: setModel, onState: setSaving });
    const warn = (event: Event) => hasUnsaved() && event.preventDefault();
    // Two listeners, since an editor reports the finished text only after the first has returned.
    const listeners = [
      ["beforeunload", finishTyping],
      ["beforeunload", warn],
      ["pagehide", finishTyping],
    ] as const;
    for (const [type, listener] of listeners) window.addEventListener(type, listener);
    return () => {
      for (const [type, listener] of listeners) window.removeEventListener(type, listener);
      unwatch();
      void saver.flush();
    };
  }, [saver]);

  function step(act: () => void, fromOutside: boolean) {
    const before = history.present;
    act();
    if (history.present === before) return;
    const now = present();
    setShown(({ edition }) => ({ ...now, edition: edition + Number(fromOutside) }));
    saver.change(now.content);
  }
  const record = (next: string, run?: object) => () => next !== history.present && history.record(next, run);

  return {
    model,
    saving,
    ...shown,
    /** An edit that the editor made, and already shows. */
    change: (next: string) => step(record(next, typingRun()), false),
    /** Other content, which the editor is to load. It is one step to undo. */
    replace: (next: string) => step(record(next), true),
    undo: () => step(() => history.undo(), true),
    redo: () => step(() => history.redo(), true),
    /** The content now, for code that has waited since it was rendered. */
    latest: () => history.present,
    flush: () => saver.flush(),
    discard: () => saver.forget(),
  };
}

export type Draft = ReturnType<typeof useDraft>;
