/** One-click fixes for the errors that dmn-js has no field for. tests/browser/test_mends.py holds each to its message. */
import type { Problem } from "../editing";
import { parseXml } from "./outline";

type Mend = { label: string; run: (root: Element, owner: Element, found: RegExpExecArray) => void };

const childrenOf = (parent: Element, name: string) => [...parent.children].filter((each) => each.localName === name);

/** A file's language holds for every expression in it, so it is changed along with the decision's own. */
function readAsFeel(root: Element, owner: Element): void {
  for (const each of [root, ...owner.querySelectorAll("[expressionLanguage]")])
    if (!/feel|juel/i.test(each.getAttribute("expressionLanguage") ?? "")) each.removeAttribute("expressionLanguage");
}

function fillRules(_: Element, owner: Element): void {
  for (const table of owner.querySelectorAll("decisionTable"))
    for (const rule of childrenOf(table, "rule"))
      for (const side of ["output", "input"]) {
        const [cells, columns] = [childrenOf(rule, `${side}Entry`), childrenOf(table, side).length];
        const create = (name: string) =>
          rule.ownerDocument.createElementNS(rule.namespaceURI, rule.prefix ? `${rule.prefix}:${name}` : name);
        const next = rule.querySelector(side === "input" ? "outputEntry" : "annotationEntry");
        cells.slice(columns).forEach((cell) => cell.remove());
        for (let count = cells.length; count < columns; count++)
          rule.insertBefore(create(`${side}Entry`), next).append(create("text"));
      }
}

const MENDS: [RegExp, Mend][] = [
  [/Kirto runs FEEL, not /, { label: "Read it as FEEL", run: readAsFeel }],
  [
    /requires '(.*)', which is not there$/,
    {
      label: "Remove the requirement",
      run: (_, owner, [, href]) => {
        const reference = [...owner.querySelectorAll("[href]")].find((each) => each.getAttribute("href") === href);
        (reference?.parentElement === owner ? reference : reference?.parentElement)?.remove();
      },
    },
  ],
  [/^rule \d+ needs \d+ input/, { label: "Give each rule one cell for each column", run: fillRules }],
  [
    /^the type '.*' is defined as itself/,
    {
      label: "Let it be any value",
      run: (root, _, [message]) => {
        const items = [...root.querySelectorAll("itemDefinition")];
        items
          .find((each) => message.includes(`'${each.getAttribute("name")}'`))
          ?.querySelector(":scope > typeRef")
          ?.remove();
      },
    },
  ],
];

/** `mended` gives the file with the problem put right. */
export function mendFor(
  xml: string,
  { element, message }: Problem,
): { label: string; mended: () => string } | undefined {
  for (const [pattern, { label, run }] of MENDS) {
    const found = pattern.exec(message);
    if (!found) continue;
    const mended = () => {
      const root = parseXml(xml);
      run(root, [...root.children].find((each) => each.id === element) ?? root, found);
      return new XMLSerializer().serializeToString(root.ownerDocument);
    };
    return { label, mended };
  }
  return undefined;
}
