/** What the checker knows at the selected element: the names to offer, and the problems to mark. */
import { createContext } from "react";

import { NO_SUGGESTIONS, type Problem, type Suggestions } from "../../editing";
import { type Mark, mended } from "../../feel";
import type { Node } from "../moddle";
import type { Edit } from "./edit";

// What an element's settings may be written in, besides its own children.
const REFERENCES = ["definitionRef", "sentryRef", "applicabilityRuleRefs"];

export const Known = createContext<Suggestions & { problems: Problem[] }>({ ...NO_SUGGESTIONS, problems: [] });

/** The edit that puts the suggested replacement into the nearest setting that has the marked text. */
export function mending(edit: Edit, mark: Mark): (() => void) | undefined {
  const nodes = new Set<Node>([edit.element.businessObject, edit.node]);
  let ofName: (() => void) | undefined;
  for (const node of nodes) {
    for (const key of [...Object.keys(node), ...REFERENCES]) {
      const value: unknown = node[key];
      const text = typeof value === "string" && key !== "id" ? mended(value, mark) : null;
      if (text !== null && key !== "name") return () => edit.set(node, { [key]: text });
      if (text !== null && node.$type.startsWith("kirto:")) ofName ??= () => edit.set(node, { name: text });
      for (const child of [value].flat()) if ((child as Node | undefined)?.$type) nodes.add(child as Node);
    }
  }
  return ofName;
}
