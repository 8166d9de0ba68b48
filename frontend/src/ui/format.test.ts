import { expect, test } from "vitest";

import { duration, humanize, plural } from "./format";

test("variable names read as words", () => {
  expect(["orderId", "order_id", "baseURL", "größeÄnderung", "_"].map(humanize)).toEqual([
    "Order id",
    "Order id",
    "Base URL",
    "Größe änderung",
    "_",
  ]);
});

test("a duration rounds up into the next unit", () => {
  expect([0.34, 2.54, 59.7, 200, 3599.9, 12_000, 86_399, 180_000].map(duration)).toEqual([
    "340 ms",
    "2.5 s",
    "1 min",
    "3 min 20 s",
    "1 h",
    "3 h 20 min",
    "1 d",
    "2 d 2 h",
  ]);
});

test("counts agree with their noun", () => {
  expect([plural(1, "case"), plural(1200, "case"), plural(2, "person", "people")]).toEqual([
    "1 case",
    "1,200 cases",
    "2 people",
  ]);
});
