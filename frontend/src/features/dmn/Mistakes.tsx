/** The checker's problems with a decision: listed beside it, and underlined in its cells. */
import { Alert, Button } from "@mantine/core";
import { type RefObject, useEffect } from "react";

import { FixButton, type Problem } from "../editing";
import { type Mark, mended, spanIn, UseReplacement } from "../feel";
import { mendFor } from "./mends";
import { parseXml } from "./outline";

const SEVERITIES = ["error", "warning"] as const;
const UNDERLINES = `
::highlight(kirto-error) { text-decoration: underline wavy var(--mantine-color-error); background: #fa525233 }
::highlight(kirto-warning) { text-decoration: underline wavy var(--mantine-color-yellow-7); background: #fab00533 }`;

/** The one candidate that holds the marked text. In a file whose cells have no ids, any cell is a candidate. */
function holderOf(candidates: Iterable<Element>, mark: Mark): Element | undefined {
  const holding = [...candidates].filter((each) => spanIn(each.textContent, mark));
  return holding.length === 1 ? holding[0] : undefined;
}

/** dmn-js splits a cell's text over several nodes. */
function rangeIn(host: Element, mark: Mark): Range[] {
  const cells = host.querySelectorAll(mark.cell ? `td[data-element-id="${CSS.escape(mark.cell)}"]` : "tbody td");
  const holder = holderOf(
    [...cells].map((cell) => cell.querySelector(".cm-content, [contenteditable]") ?? cell),
    mark,
  );
  const span = holder && spanIn(holder.textContent, mark);
  if (!holder || !span) return [];
  const range = new Range();
  const texts = document.createTreeWalker(holder, NodeFilter.SHOW_TEXT);
  for (let start = 0; texts.nextNode();) {
    const end = start + texts.currentNode.textContent!.length;
    if (start <= span[0] && span[0] < end) range.setStart(texts.currentNode, span[0] - start);
    if (start < span[1] && span[1] <= end) range.setEnd(texts.currentNode, span[1] - start);
    start = end;
  }
  return [range];
}

/** The file with the suggested replacement, unless the cell has changed since it was checked. */
function withReplacement(xml: string, mark: Mark): string | null {
  const root = parseXml(xml);
  const text = holderOf(root.querySelectorAll(mark.cell ? `[id="${CSS.escape(mark.cell)}"] > text` : "text"), mark);
  const next = text ? mended(text.textContent, mark) : null;
  if (!text || next === null) return null;
  text.textContent = next;
  return new XMLSerializer().serializeToString(root.ownerDocument);
}

type Props = {
  host: RefObject<HTMLElement | null>;
  xml: string;
  problems: Problem[];
  onReplace?: (xml: string) => void;
};

export function Mistakes({ host, xml, problems, onReplace }: Props) {
  useEffect(() => {
    const canvas = host.current!;
    function underline() {
      for (const severity of SEVERITIES) {
        const ranges = problems.flatMap((each) =>
          each.mark && each.severity === severity ? rangeIn(canvas, each.mark) : [],
        );
        CSS.highlights.set(`kirto-${severity}`, new Highlight(...ranges));
      }
    }
    const redraws = new MutationObserver(underline);
    redraws.observe(canvas, { subtree: true, childList: true, characterData: true });
    underline();
    return () => {
      redraws.disconnect();
      for (const severity of SEVERITIES) CSS.highlights.delete(`kirto-${severity}`);
    };
  }, [host, problems]);

  function use(mark: Mark) {
    const next = withReplacement(xml, mark);
    if (next !== null) onReplace?.(next);
  }

  return (
    <>
      <style>{UNDERLINES}</style>
      {problems.map((problem, index) => {
        const { severity, message, mark } = problem;
        const mend = mendFor(xml, problem);
        return (
          <Alert key={index} p="xs" flex="none" color={severity === "error" ? "red" : "yellow"} role="status">
            {message}
            {onReplace && mark?.replacement && <UseReplacement mark={mark} onClick={() => use(mark)} />}
            {onReplace && !mend && <FixButton problem={problem} />}
            {onReplace && mend && (
              <Button
                display="block"
                mt={6}
                size="compact-xs"
                variant="default"
                onClick={() => onReplace(mend.mended())}
              >
                {mend.label}
              </Button>
            )}
          </Alert>
        );
      })}
    </>
  );
}
