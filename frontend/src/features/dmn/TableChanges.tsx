import { Text } from "@mantine/core";
import { diffArrays } from "diff";
import { useMemo } from "react";

import { Feel } from "../feel";
import DecisionView, { TableHead } from "./DecisionView";
import classes from "./DecisionView.module.css";
import { elementsOf, keyOf, nameOf, parseXml, readTable, type Rule, type Table, tableOf } from "./outline";

type Row = { was?: Rule; is?: Rule; number?: number };

const cellsOf = (rule: Rule) => [...rule.inputs.map((text) => text || "-"), ...rule.outputs, rule.note];

/** The rules in their new order. One that takes the place of another is shown as that one, changed. */
function rowsOf(before: Rule[], after: Rule[]): Row[] {
  const [old, now] = [before, after].map((rules) => rules.map((rule) => JSON.stringify(cellsOf(rule))));
  const rows: Row[] = [];
  let [from, to] = [0, 0];
  let gone: Rule[] = [];
  const drop = () => rows.push(...gone.splice(0).map((was) => ({ was })));
  for (const { added, removed, count } of diffArrays(old!, now!)) {
    if (removed) gone = before.slice(from, (from += count));
    else if (!added) drop();
    for (let step = 0; !removed && step < count; step++) {
      const is = after[to++]!;
      const alike = gone.findIndex((was) => was.id === is.id || String(was.inputs) === String(is.inputs));
      const was = added ? (alike < 0 ? undefined : gone.splice(alike, 1)[0]) : before[from++];
      const fits = was && cellsOf(was).length === cellsOf(is).length;
      rows.push(...(was && !fits ? [{ was }] : []), { was: fits ? was : undefined, is, number: to });
    }
  }
  drop();
  return rows;
}

function Rules({ before, after, name }: { before?: Table; after: Table; name: string }) {
  const rows = useMemo(() => rowsOf((before ?? after).rules, after.rules), [before, after]);
  const notes = rows.some(({ was, is }) => was?.note || is?.note);
  return (
    <div className={`${classes.frame} ${classes.whole}`} tabIndex={0} role="group" aria-label={`Rules of ${name}`}>
      <table className={classes.table}>
        <TableHead table={after} notes={notes} />
        <tbody>
          {rows.map(({ was, is, number }, row) => {
            const [old, now] = [was && cellsOf(was), is && cellsOf(is)];
            const cells = (now ?? old)!;
            return (
              <tr key={row} data-changed={String(old) !== String(now) || undefined}>
                <th scope="row">{number ?? "–"}</th>
                {cells.slice(0, notes ? undefined : -1).map((text, index) => {
                  const isNote = index === cells.length - 1;
                  const mode = index < after.inputs.length ? "tests" : "feel";
                  return (
                    <td
                      key={index}
                      className={isNote ? classes.note : undefined}
                      data-first-output={index === after.inputs.length || undefined}
                    >
                      {old?.[index] !== now?.[index] ? (
                        <>
                          {old?.[index] && <del>{old[index]}</del>} {now?.[index] && <ins>{now[index]}</ins>}
                        </>
                      ) : isNote ? (
                        text
                      ) : (
                        <Feel text={text} mode={mode} />
                      )}
                    </td>
                  );
                })}
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}

/** Each table of a file that differs from `before`, with the changed cells marked, and each decision that is new. */
export default function TableChanges({ before, after }: { before: string | null; after: string }) {
  const decisions = useMemo(() => {
    const earlier = new Map((before ? elementsOf(parseXml(before)) : []).map((each) => [keyOf(each), each]));
    return elementsOf(parseXml(after)).map((each) => {
      const [was, is] = [earlier.get(keyOf(each)), each].map(tableOf).map((table) => table && readTable(table));
      return { key: keyOf(each), name: nameOf(each), was, is, known: earlier.has(keyOf(each)) };
    });
  }, [before, after]);
  return decisions
    .filter(({ was, is, known }) => !known || JSON.stringify(was) !== JSON.stringify(is))
    .map(({ key, name, was, is }) => (
      <div key={key}>
        {decisions.length > 1 && (
          <Text size="sm" fw={560} mb={4}>
            {name}
          </Text>
        )}
        {is ? <Rules before={was} after={is} name={name} /> : <DecisionView xml={after} decision={key} />}
      </div>
    ));
}
