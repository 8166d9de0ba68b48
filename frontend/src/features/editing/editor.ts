import { useEffect, useEffectEvent, useRef } from "react";

import type { Schemas } from "../../api/client";

/** Below this width a model is only shown. It is Mantine's `xs`, and the style sheets repeat it. */
export const PHONE = "(width < 36em)";

export type Problem = {
  severity: "error" | "warning";
  element: string | null;
  line: number | null;
  message: string;
  path?: string[];
  mark?: Schemas["Mark"] | null;
};

/** An element to select and bring into view. */
export type Focus = { element: string; message?: string };

/** What the shell gives each editor. */
export type EditorProps = {
  content: string;
  /** Rises when `content` is not the editor's own doing, as after an undo, and so must be loaded. */
  edition?: number;
  onChange: (content: string) => void;
  /** Asks for content that the editor does not show yet. It comes back as the next edition. */
  onReplace?: (content: string) => void;
  readOnly?: boolean;
  problems?: Problem[];
  focus?: Focus | null;
  modelId?: number;
};

/** Calls `load` with each new edition, as soon as the editor is `ready`. */
export function useReplaced({ content, edition }: EditorProps, load: (content: string) => unknown, ready = true): void {
  const loaded = useRef(edition);
  const loadLatest = useEffectEvent(() => load(content));
  useEffect(() => {
    if (!ready || loaded.current === edition) return;
    loaded.current = edition;
    loadLatest();
  }, [edition, ready]);
}
