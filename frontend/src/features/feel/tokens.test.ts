import { expect, test } from "vitest";

import { type Mode, tokenize } from "./tokens";

const shown = (text: string, mode: Mode) =>
  tokenize(text, mode).map(({ from, to, kind }) => `${kind} ${text.slice(from, to)}`);

test("FEEL is coloured after its marker", () => {
  expect(shown('=if a and upper case(b) = "if" then 1.5 // so', "value")).toEqual([
    "marker =",
    "keyword if",
    "keyword and",
    "function upper case",
    'string "if"',
    "keyword then",
    "number 1.5",
    "comment // so",
  ]);
});

test("plain text is left alone, and only a template's expressions are coloured", () => {
  expect(shown("if 1 and 2", "value")).toEqual([]);
  expect(shown("1 and ${a eq '}'} 2", "value")).toEqual(["marker ${", "keyword eq", "string '}'", "marker }"]);
});
