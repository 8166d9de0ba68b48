import type { Notation } from "../editing";
import { childrenOf } from "./outline";

/** Expressions know the elements of a graph by name, so a copy needs a name of its own. */
function nameApart(copy: Element): void {
  const others = [...copy.parentElement!.children].filter((each) => each !== copy);
  const original = copy.getAttribute("name");
  let name = original;
  for (let count = 2; name && others.some((each) => each.getAttribute("name") === name); count++)
    name = `${original} ${count}`;
  if (name) for (const named of [copy, ...childrenOf(copy, "variable")]) named.setAttribute("name", name);
}

export const DMN: Notation = {
  owns: [],
  connections: "informationRequirement, knowledgeRequirement, authorityRequirement",
  home: (_, root) => root,
  finish: (copies) => copies.forEach(nameApart),
};
