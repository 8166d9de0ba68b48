import { expect, test } from "vitest";

import { dayInWords, readDay, typedDay } from "./days";
import { decimal, readNumber, typedNumber } from "./numbers";

const LOCALES = "en-US en-GB en-IN de-DE de-CH fr-FR sv-SE nl-NL hu-HU bg-BG cs-CZ ko-KR ja-JP ar-EG th-TH".split(" ");

test.each([
  ["de-DE", "1.234,50", "1234.50"],
  ["de-DE", "1,234", "1.234"],
  ["de-DE", "12.5", "12.5"],
  ["de-DE", "0.125", "0.125"],
  ["de-DE", "1.234.567", "1234567"],
  ["de-DE", "1,234.50", "1234.50"],
  ["en-US", "1.234", "1.234"],
  ["en-US", " 1,234.50 ", "1234.50"],
  ["en-US", "007", "7"],
  ["en-IN", "12,34,567.8", "1234567.8"],
  ["fr-FR", "−1\u202f234,5", "-1234.5"],
  ["de-CH", "1’234.50", "1234.50"],
  ["ja-JP", "１２．５", "12.5"],
])("in %s, %s is %s", (locale, text, value) => expect(readNumber(text, locale)).toEqual({ value }));

test("a number with two readings gets both in its message", () => {
  expect(readNumber("1.234", "de-DE").error).toBe("1.234 can be read in two ways. Write 1234 or 1,234.");
  expect(readNumber("-5,000", "en-US").error).toBe("-5,000 can be read in two ways. Write -5000 or -5.");
});

test.each(["-", ",", "1,2,3", "12.34.56", "1 2", "1_000", "1e5", "12 EUR", "1,23.5"])("%s is no number", (text) =>
  expect(readNumber(text, "de-DE").error).toBe("Write a number such as 1.234,56."),
);

test("a number is shown with every digit", () => {
  expect(decimal("12345678901234567890.105", { locale: "de-DE" })).toBe("12.345.678.901.234.567.890,105");
  expect(decimal(812.4, { decimals: 2, locale: "de-DE" })).toBe("812,40");
  expect(decimal(1e-7, { locale: "en-US" })).toBe("0.0000001");
});

test.each(LOCALES)("in %s, what a box shows is read back unchanged", (locale) => {
  for (const value of ["1234", "1.234", "-1234.50", "0.001", "12345678901234567890.0123456789"])
    expect(readNumber(typedNumber(value, locale), locale)).toEqual({ value });
  for (const value of ["2030-03-04", "2028-02-29"]) expect(readDay(typedDay(value, locale), locale)).toEqual({ value });
});

test("a day is read in the locale's order, or as ISO writes it", () => {
  expect(readDay("3.4.2030", "de-DE").value).toBe("2030-04-03");
  expect(readDay("3/4/2030", "en-US").value).toBe("2030-03-04");
  expect(readDay("2030-03-04", "en-GB").value).toBe("2030-03-04");
  expect(readDay("31/12/2030", "de-DE").value).toBe("2030-12-31");
  expect(dayInWords("2030-01-01", "en-US")).toBe("Jan 1, 2030");
});

test("a day that does not exist or has two readings is refused", () => {
  expect(readDay("3/4/2030", "de-DE").error).toContain("Write 03.04.2030 or 04.03.2030");
  for (const text of ["31.02.2030", "3.4.30", "12.31.2030", "soon"])
    expect(readDay(text, "de-DE").error).toBe("Write a day of the calendar, such as 31.12.2030.");
});
