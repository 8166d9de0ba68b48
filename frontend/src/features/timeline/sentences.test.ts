import { expect, test } from "vitest";

import type { Entry, Input, Link } from "../../api/record";
import { momentsOf, standingAt } from "./history";
import { rowsOf } from "./rows";
import { linesOf } from "./sentences";

const at = "2030-01-31T09:00:00Z";

function link(input: Input | null, entries: Entry[], more: Partial<Link> = {}): Link {
  return { seq: 1, time: at, hash: "", outline: [], erased: false, input, entries, ...more };
}

const told = (...links: Link[]) => linesOf(momentsOf(links), () => undefined).map((line) => line.text);

test("fields that the record leaves out are read as their defaults", () => {
  const opened: Entry = { kind: "TaskOpened", id: 2, node: 1, element: "check", then: "", ref: "", name: "Check it" };
  const done: Entry = { kind: "TaskCompleted", id: 2, element: "check", by: "" };
  expect(told(link(null, [opened]), link({ kind: "CompleteTask", at, task: 2 }, [done]))).toEqual([
    "Check it waits for someone",
    "Someone completed “Check it”",
  ]);
});

test("a tagged time is shown as its text, and a name that starts with $ as it was given", () => {
  const values = { due: { $date: "2030-01-31" }, $$cost: 3 };
  const set = link({ kind: "SetVariables", at, by: "ada", variables: values }, [
    { kind: "VariablesSet", node: 0, values },
  ]);
  expect(told(set)).toEqual(["ada set due 2030-01-31, $cost 3"]);
  const { variables, changed } = standingAt(momentsOf([set]), 0, "");
  expect(changed).toEqual(Object.keys(variables));
});

test.each([true, false])("a link with no readable body is told from its outline (erased: %s)", (erased) => {
  const bare = link(null, [], { erased, outline: ["CaseStarted", "FlowTaken a", "TaskOpened check"] });
  const erasure = link({ kind: "EraseCase", by: "ada", why: "Asked" }, [], { outline: ["BodiesErased"] });
  expect(told(bare, erasure)).toEqual(["Case started", "Task opened: check", "ada erased the case's data"]);
});

test("a task that took three days is one row, which says so and leaves a colleague's comment in view", () => {
  const task = { id: 2, element: "check" };
  const links = [
    link(null, [{ kind: "TaskOpened", ...task, node: 1, then: "", ref: "", name: "Check it" }]),
    link({ kind: "CommentOnTask", at, by: "bob", task: 2, text: "Hm" }, [
      { kind: "TaskCommented", ...task, by: "bob", text: "Hm" },
    ]),
    link({ kind: "CompleteTask", at, by: "ada", task: 2 }, [{ kind: "TaskCompleted", ...task, by: "ada" }], {
      time: "2030-02-03T09:00:00Z",
    }),
  ];
  const rows = rowsOf(momentsOf(links), () => undefined);
  expect(rows.map(({ text, note, parts }) => [text, note, parts.map((part) => part.text)])).toEqual([
    ["bob commented: Hm", undefined, []],
    ["ada completed “Check it”", "Open for 3 d", ["Check it waits for someone"]],
  ]);
});

test("a kind from a later release has no row", () => {
  expect(told(link(null, [{ kind: "Unheard" } as unknown as Entry]))).toEqual([]);
});
