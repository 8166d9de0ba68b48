/** What CodeMirror needs to edit an expression: colours, completions and the mark under a fault. */
import {
  autocompletion,
  type Completion,
  type CompletionContext,
  type CompletionResult,
} from "@codemirror/autocomplete";
import { history, historyKeymap, insertNewline, standardKeymap } from "@codemirror/commands";
import type { Extension } from "@codemirror/state";
import { Decoration, EditorView, keymap, tooltips } from "@codemirror/view";

import { api, type Page, type Schemas } from "../../api/client";
import { queryClient } from "../../api/queries";
import classes from "./feel.module.css";
import { type Marked, spanIn } from "./marks";
import { isFeel, type Mode, tokenize } from "./tokens";

export type Variable = Schemas["Suggestion"];

const theme = EditorView.theme({
  "&": { fontSize: "0.8125rem", maxHeight: "16rem" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": {
    fontFamily: "var(--mantine-font-family-monospace)",
    fontVariantLigatures: "none",
    lineHeight: "1.5",
  },
  ".cm-content": { padding: "5px 0", caretColor: "var(--mantine-color-text)" },
  ".cm-line": { padding: "0 10px" },
  ".cm-placeholder": { color: "var(--mantine-color-placeholder)" },
  ".cm-tooltip": {
    background: "var(--surface)",
    border: "1px solid var(--line)",
    borderRadius: "6px",
    overflow: "hidden",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": {
    fontFamily: "var(--mantine-font-family-monospace)",
    fontSize: "0.75rem",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "3px 8px" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--selected)", color: "inherit" },
  ".cm-completionDetail": { fontStyle: "normal", margin: 0, color: "var(--mantine-color-dimmed)" },
});

export const basics: Extension = [
  theme,
  history(),
  EditorView.lineWrapping,
  tooltips({ position: "fixed" }),
  keymap.of([{ key: "Enter", run: insertNewline }, ...standardKeymap, ...historyKeymap]),
];

async function functions(): Promise<Completion[]> {
  const { results } = await queryClient.fetchQuery({
    queryKey: ["feel-functions"],
    queryFn: () => api.get<Page<{ name: string; signatures: string[] }>>("/expressions/functions"),
    staleTime: Infinity,
  });
  return results.map(({ name, signatures }) => ({
    label: name,
    detail: signatures[0].slice(name.length).replace(/: [^,)]+/g, ""),
    apply: `${name}(`,
  }));
}

export function language(mode: Mode, variables: () => Variable[]): Extension {
  async function complete(context: CompletionContext): Promise<CompletionResult | null> {
    const word = context.matchBefore(/[\p{L}_.][\p{L}\p{N}_.]*/u);
    const text = context.state.doc.toString();
    if (!word && !context.explicit) return null;
    if (!isFeel(text, mode) && !/[$#]\{[^}]*$/.test(text.slice(0, context.pos))) return null;
    const within = tokenize(text, mode).find(({ from, to }) => from < context.pos && context.pos <= to);
    if (within && within.kind !== "marker" && within.kind !== "function") return null;
    // After a dot, the fields of what stands before it.
    const holder = word?.text.slice(0, word.text.lastIndexOf(".") + 1) ?? "";
    const typed = word?.text.slice(holder.length) ?? "";
    const names = variables()
      .filter(({ path }) => path.startsWith(holder) && !path.includes(".", holder.length))
      .map(({ path, type }) => ({ label: path.slice(holder.length), detail: type === "Any" ? undefined : ` ${type}` }));
    const options = [...names, ...(holder ? [] : await functions().catch(() => []))];
    return {
      from: context.pos - typed.length,
      options: options.filter(({ label }) => label.toLowerCase().startsWith(typed.toLowerCase()) && label !== typed),
      filter: false,
    };
  }
  const colours = EditorView.decorations.compute(["doc"], (state) =>
    Decoration.set(
      tokenize(state.doc.toString(), mode).map(({ from, to, kind }) =>
        Decoration.mark({ class: classes[kind] }).range(from, to),
      ),
    ),
  );
  return [colours, autocompletion({ override: [complete], icons: false })];
}

/** Underlines the words that the checker has marked, for as long as the text is the one that it checked. */
export function underlined(problems: Marked[]): Extension {
  return EditorView.decorations.compute(["doc"], (state) =>
    Decoration.set(
      problems.flatMap(({ severity, mark }) => {
        const span = mark && spanIn(state.doc.toString(), mark);
        const style = severity === "error" ? classes.fault : classes.doubt;
        return span && span[0] < span[1] ? Decoration.mark({ class: style }).range(...span) : [];
      }),
      true,
    ),
  );
}

/** Underlines the word at a position in code points, or the last one when the text ends too early. */
export function faultAt(text: string, position: number): Extension {
  return EditorView.decorations.compute(["doc"], (state) => {
    if (state.doc.toString() !== text || !text.trim()) return Decoration.none;
    const from = Math.min([...text].slice(0, position).join("").length, text.trimEnd().length - 1);
    const length = /^(?:[\p{L}\p{N}_]+|[=!<>&|]+|[^])/u.exec(text.slice(from))?.[0].length ?? 1;
    return Decoration.set(Decoration.mark({ class: classes.fault }).range(from, from + length));
  });
}
