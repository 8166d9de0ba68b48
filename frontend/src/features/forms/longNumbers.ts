/** form-js holds numbers as floats. One that a float cannot hold stays text until the form is submitted. */
import type { Form } from "@bpmn-io/form-js-viewer";
import { isSafeNumber } from "lossless-json";

import { parseJson } from "../../api/json";
import type { Values } from "../../api/types";
import { at, fieldsIn, put } from "./submitted";

export const heldNumber = (digits: string) => (isSafeNumber(digits) ? Number(digits) : digits);

export function restoreLongNumbers(form: Form, data: Values): void {
  for (const [field, path] of fieldsIn(form)) {
    const value = at(data, path);
    if (field?.type === "number" && !field.serializeToString && typeof value === "string")
      put(data, path, parseJson(value));
  }
}
