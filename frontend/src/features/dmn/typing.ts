/** Two changes to how dmn-js takes typing. */
import { EditorState, Prec, StateEffect } from "@codemirror/state";
import { EditorView } from "@codemirror/view";

const PAUSE_MS = 300;
/** A range may open with one kind of bracket and close with another, as in `[100..500)`. */
const QUOTES_ONLY = Prec.highest(EditorState.languageData.of(() => [{ closeBrackets: { brackets: ['"'] } }]));

/** Gives a module for dmn-js, whose own would drop what was typed just before the field was left. */
export function watchTyping(host: HTMLElement, signal: AbortSignal): object {
  const waiting = new Map<object, () => void>();
  const adjusted = new WeakSet<EditorView>();
  let timer: number | undefined;

  function handOver() {
    const calls = [...waiting.values()];
    waiting.clear();
    if (!signal.aborted) calls.forEach((call) => call());
  }

  function leaveBracketsOpen({ target }: Event) {
    const editor = (target as Element).closest<HTMLElement>(".cm-editor");
    const view = editor && EditorView.findFromDOM(editor);
    if (!view || adjusted.has(view)) return;
    adjusted.add(view);
    view.dispatch({ effects: StateEffect.appendConfig.of(QUOTES_ONLY) });
  }

  const debounceInput = (take: (...values: unknown[]) => void) =>
    function (...values: unknown[]) {
      waiting.set(take, () => take(...values));
      window.clearTimeout(timer);
      timer = window.setTimeout(handOver, PAUSE_MS);
    };
  // Afterwards, since the focus also leaves while dmn-js is drawing.
  host.addEventListener("focusout", () => queueMicrotask(handOver), { signal, capture: true });
  for (const type of ["keydown", "beforeinput"])
    host.addEventListener(type, leaveBracketsOpen, { signal, capture: true });
  return { debounceInput: ["value", debounceInput] };
}
