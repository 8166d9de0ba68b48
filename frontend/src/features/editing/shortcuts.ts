/** The keys for undo, redo, copy, cut and paste. */
import { useWindowEvent } from "@mantine/hooks";

import { CAPTURE, finishTyping, isTextField } from "./typing";
import type { Draft } from "./useDraft";

/** What is typed in these is no part of the model. */
const APART = "[role=dialog], [data-trial], .djs-search-container, .djs-popup, .fjs-palette-container";

/** The letter pressed with Ctrl or ⌘. On a keyboard with another script, it is the letter at that key's place. */
function commandOf({ ctrlKey, metaKey, altKey, key, code, target }: KeyboardEvent): string | undefined {
  if (!(ctrlKey || metaKey) || altKey || (target as Element).closest?.(APART)) return undefined;
  return (/^[ -~]$/.test(key) ? key : code.replace("Key", "")).toLowerCase();
}

/** Takes the keys before the editors' libraries do, each of which has a shorter history of its own. */
export function useUndoKeys({ undo, redo }: Draft, enabled: boolean): void {
  function onKey(event: KeyboardEvent) {
    const command = enabled && commandOf(event);
    if (command !== "z" && command !== "y") return;
    event.preventDefault();
    event.stopImmediatePropagation();
    const field = finishTyping();
    window.setTimeout(() => {
      (command === "y" || event.shiftKey ? redo : undo)();
      field?.focus();
    });
  }
  useWindowEvent("keydown", onKey, CAPTURE);
}

type Clipboard = { copy: () => unknown; remove: () => unknown; paste: () => unknown };

/** For an editor whose library cannot copy. Text is still copied as text. */
export function useClipboardKeys(clipboard: Clipboard | undefined): void {
  useWindowEvent("keydown", async (event) => {
    const command = commandOf(event);
    if (!clipboard || isTextField(event.target)) return;
    if (command === "v") await clipboard.paste();
    if ((command !== "c" && command !== "x") || getSelection()?.toString()) return;
    await clipboard.copy();
    if (command === "x") await clipboard.remove();
  });
}
