import { expect, test } from "vitest";

import { parseJson } from "../../../api/json";
import { sumOf, totalsOf } from "./totals";

test("a sum is exact", () => {
  expect(sumOf([0.1, 0.2])).toBe("0.3");
  expect(sumOf(parseJson("[12345678901234567890.01, -0.02, 1E+3]"))).toBe("12345678901234568889.99");
  expect(sumOf([0.05, -0.1, 1e-7])).toBe("-0.0499999");
});

test("each currency has its own sum, and an amount with none joins no other", () => {
  const task = (amount: unknown, currency?: string) => ({
    values: { amount, lines: 3 },
    currencies: currency ? { amount: currency } : ({} as Record<string, string>),
  });
  const totals = totalsOf([task(812.4, "EUR"), task(5, "CHF"), task(0.6, "EUR"), task(7), task("n/a", "EUR")]);
  expect(totals.map(({ sum, currency, count }) => [sum, currency, count])).toEqual([
    ["7", "", 1],
    ["5", "CHF", 1],
    ["813.0", "EUR", 2],
  ]);
});

test("ids are not added up, nor are amounts whose currency is hidden", () => {
  const totals = totalsOf([
    { values: { orderId: 7, invoice_no: 8, paid: 2, amount: 5 }, currencies: {}, beside: { amount: null } },
  ]);
  expect(totals.map(({ name }) => name)).toEqual(["paid"]);
});

test("money is summed whatever its name, and a number beside a currency is not called money", () => {
  const rent = { values: { cost_per_year: 9 }, currencies: { cost_per_year: "EUR" } };
  expect(totalsOf([rent, rent])).toMatchObject([{ sum: "18", currency: "EUR" }]);
  const order = (code: string) => ({ values: { quantity: 3 }, currencies: {}, beside: { quantity: code } });
  expect(totalsOf([order("EUR"), order("CHF"), order("EUR")])).toMatchObject([
    { sum: "3", currency: "", beside: "CHF" },
    { sum: "6", currency: "", beside: "EUR" },
  ]);
});

test("a case's own amount counts once, however many of its tasks are selected", () => {
  const task = (id: string, node: number, line: number) => ({
    values: { total: 30, line },
    currencies: {},
    sources: { total: id, line: `${id} ${node}` },
  });
  expect(totalsOf([task("a", 1, 15), task("a", 2, 15), task("b", 1, 30)])).toMatchObject([
    { name: "line", sum: "60" },
    { name: "total", sum: "60" },
  ]);
});
