/** The word that the checker points at, and the replacement that it suggests. */
import { Button } from "@mantine/core";

import type { Schemas } from "../../api/client";

export type Mark = Schemas["Mark"];
export type Marked = { severity: "error" | "warning"; message: string; mark?: Mark | null };

/** Where the word is in a text, unless the text is not the one that was checked. */
export function spanIn(text: string, mark: Mark): [from: number, to: number] | null {
  if (text.trim() !== mark.text.trim()) return null;
  const shift = text.length - text.trimStart().length - (mark.text.length - mark.text.trimStart().length);
  // The server counts code points.
  const at = (position: number) =>
    Math.max(0, Math.min(text.length, [...mark.text].slice(0, position).join("").length + shift));
  return [at(mark.start), at(mark.end)];
}

/** The text with the suggested replacement, if there is one for it. */
export function mended(text: string, mark: Mark | null | undefined): string | null {
  const span = mark?.replacement ? spanIn(text, mark) : null;
  return span && text.slice(0, span[0]) + mark!.replacement + text.slice(span[1]);
}

export function UseReplacement({ mark, onClick }: { mark: Mark; onClick: () => void }) {
  return (
    <Button variant="default" size="compact-xs" mt={4} display="block" maw="100%" onClick={onClick}>
      Use {mark.replacement}
    </Button>
  );
}
