import { Text, VisuallyHidden } from "@mantine/core";
import { IconCheck } from "@tabler/icons-react";
import { useEffect, useMemo, useRef } from "react";

import { Feel } from "../feel";
import classes from "./DecisionView.module.css";
import { childrenOf, elementsOf, keyOf, parseXml, readTable, type Table, tableOf, textOf } from "./outline";

type Props = { xml: string; decision: string; matched?: number[] | null };

const BOXES =
  "literalExpression decisionTable context invocation functionDefinition encapsulatedLogic relation list conditional filter for some every";
const boxesIn = (holder: Element | undefined) => childrenOf(holder, ...BOXES.split(" "));

/** A decision's logic, for reading. `matched` are the rules to light, counted from 1. */
export default function DecisionView({ xml, decision, matched }: Props) {
  const root = useMemo(() => parseXml(xml), [xml]);
  const owner = elementsOf(root).find((each) => keyOf(each) === decision);
  const table = tableOf(owner);
  const logic = table ?? boxesIn(owner)[0];
  const frame = useRef<HTMLDivElement>(null);
  const first = matched?.[0];

  useEffect(() => {
    const row = frame.current?.querySelector<HTMLElement>("[data-matched]");
    if (row) frame.current!.scrollTop = row.offsetTop - frame.current!.clientHeight / 2;
  }, [logic, first]);

  if (!logic) {
    return (
      <Text size="sm" c="dimmed">
        {owner ? "This element has no logic of its own." : "The decision is in another file."}
      </Text>
    );
  }
  return (
    <div
      ref={frame}
      className={classes.frame}
      tabIndex={0}
      role="group"
      aria-label={table ? "Decision table" : "Decision logic"}
    >
      {table ? <RuleTable element={table} matched={matched ?? []} /> : <Box element={logic} />}
    </div>
  );
}

export function TableHead({ table, notes }: { table: Table; notes: boolean }) {
  return (
    <thead>
      <tr>
        <th scope="col">
          <small>{table.policy}</small>Rule
        </th>
        {table.inputs.map((label, index) => (
          <th key={index} scope="col">
            <small>{index ? "And" : "When"}</small>
            {label}
          </th>
        ))}
        {table.outputs.map((label, index) => (
          <th key={index} scope="col" data-first-output={index === 0 || undefined}>
            <small>{index ? "And" : "Then"}</small>
            {label}
          </th>
        ))}
        {notes && <th scope="col">Note</th>}
      </tr>
    </thead>
  );
}

function RuleTable({ element, matched }: { element: Element; matched: number[] }) {
  const table = useMemo(() => readTable(element), [element]);
  const notes = table.rules.some((rule) => rule.note);
  return (
    <table className={classes.table}>
      <TableHead table={table} notes={notes} />
      <tbody>
        {table.rules.map((rule, row) => (
          <tr key={row} data-matched={matched.includes(row + 1) || undefined}>
            <th scope="row">
              {row + 1}{" "}
              {matched.includes(row + 1) && (
                <>
                  <IconCheck size={13} aria-hidden style={{ verticalAlign: -2 }} />
                  <VisuallyHidden>matched</VisuallyHidden>
                </>
              )}
            </th>
            {rule.inputs.map((text, index) => (
              <td key={index}>
                <Feel text={text || "-"} mode="tests" />
              </td>
            ))}
            {rule.outputs.map((text, index) => (
              <td key={index} data-first-output={index === 0 || undefined}>
                <Feel text={text} />
              </td>
            ))}
            {notes && <td className={classes.note}>{rule.note}</td>}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** The parts of a boxed expression, each with what to call it. */
function partsOf(element: Element): [string, Element | undefined][] {
  const named = (holder: Element, kind: string) => childrenOf(holder, kind)[0]?.getAttribute("name");
  const all = (holder: Element, kind: string) =>
    childrenOf(holder, kind).map((each) => each.getAttribute("name") ?? "");
  switch (element.localName) {
    case "context":
      return childrenOf(element, "contextEntry").map((entry) => [
        named(entry, "variable") ?? "Result",
        boxesIn(entry)[0],
      ]);
    case "invocation":
      return [
        ["Call", boxesIn(element)[0]],
        ...childrenOf(element, "binding").map((each): [string, Element] => [
          named(each, "parameter") ?? "",
          boxesIn(each)[0],
        ]),
      ];
    case "functionDefinition":
    case "encapsulatedLogic":
      return [[`function(${all(element, "formalParameter").join(", ")})`, boxesIn(element)[0]]];
    case "relation":
      return childrenOf(element, "row").map((row, index) => [String(index + 1), row]);
    case "list":
    case "row":
      return boxesIn(element).map((item, index) => [
        all(element.parentElement!, "column")[index] ?? String(index + 1),
        item,
      ]);
    default: {
      const loop = `${element.localName} ${element.getAttribute("iteratorVariable") ?? ""} in`;
      const parts = childrenOf(element, "if", "then", "else", "in", "match", "return", "satisfies");
      return parts.map((part) => [part.localName === "in" ? loop : part.localName, boxesIn(part)[0]]);
    }
  }
}

function Box({ element }: { element: Element | undefined }) {
  if (!element || element.localName === "literalExpression") {
    return (
      <div className={classes.literal}>
        <Feel text={textOf(element) || "null"} />
      </div>
    );
  }
  if (element.localName === "decisionTable") return <RuleTable element={element} matched={[]} />;
  return (
    <table className={classes.table}>
      <tbody>
        {partsOf(element).map(([label, part], index) => (
          <tr key={index}>
            <th scope="row">{label}</th>
            <td className={classes.boxed} data-first-output>
              <Box element={part} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
