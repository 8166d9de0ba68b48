import { expect, test } from "vitest";

import { locate } from "./passages";

const lit = (words: string, ...runs: string[]) =>
  locate(words, runs).map(({ run, from, to }) => runs[run]!.slice(from, to));

test("what typesetting does to words does not hide them", () => {
  expect(lit("Final reçu: office", "The ﬁnal RECU of-", "", "fice is")).toEqual(["ﬁnal RECU of", "fice"]);
  expect(lit("合計金額", "請求書の合計金額は")).toEqual(["合計金額"]);
});

test("a part of a number or of a word is not lit", () => {
  expect(locate("20.00", ["120.00 and 20.00"])).toEqual([{ run: 0, from: 11, to: 16 }]);
  expect(lit("valid", "invalid")).toEqual([]);
  expect(lit("…", "Total")).toEqual([]);
});

test("words that go on over the page are lit as far as it goes", () => {
  expect(lit("due within thirty days", "Payment is due within")).toEqual(["due within"]);
});
