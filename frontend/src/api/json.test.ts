import { expect, test } from "vitest";

import { isNumber, isObject, parseJson, toJson } from "./json";

test("every digit of a number survives the way in and out", () => {
  const text = '{"price":19.99,"id":12345678901234567890123,"third":0.3333333333333333333333333333333333}';
  expect(toJson(parseJson(text))).toBe(text);
});

test("a long number is a number and not an object", () => {
  const long = parseJson("12345678901234567890123");
  expect([isNumber(long), isObject(long)]).toEqual([true, false]);
});
