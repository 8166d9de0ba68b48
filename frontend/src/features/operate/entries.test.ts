import { expect, test } from "vitest";

import { parseJson, toJson } from "../../api/json";
import { BLANK, entryOf, variablesOf } from "./entries";

test("a variable that is opened and left alone keeps its type and its digits", () => {
  const json = '{"a":"5","b":12345678901234567890.10,"c":false,"d":[null]}';
  const entries = Object.entries(parseJson<object>(json)).map(([name, value]) => entryOf(name, value));
  expect(toJson(variablesOf([...entries, BLANK]))).toBe(json);
});

test("an unfinished row holds the form back", () => {
  expect(variablesOf([{ name: "a", kind: "Number", text: "1,500" }])).toBeNull();
  expect(variablesOf([{ ...BLANK, text: "no name" }])).toBeNull();
  expect(variablesOf([entryOf("a", 1), entryOf("a", 2)])).toBeNull();
});
