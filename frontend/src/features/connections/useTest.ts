import { api, type Schemas } from "../../api/client";
import { toJson } from "../../api/json";
import { useAction } from "../../api/queries";
import { type Fields, parseFile } from "./file";

/** The fields that can change without changing what a test would find. */
const UNTESTED = ["name", "description", "tools", "toolDefinitions", "readOnlyTools", "errors", "lookup"];

const tested = (fields: Fields) => toJson(Object.entries(fields).filter(([name]) => !UNTESTED.includes(name)));

/** "Test connection". A finding holds only for the settings that it was made with. */
export function useTest() {
  const test = useAction(
    (asked: { content: string; list_path: string }) => api.post<Schemas["ConnectionTest"]>("/connections/test", asked),
    { quiet: true, refresh: ["secrets"] },
  );
  const holdsFor = (fields: Fields) => tested(parseFile(test.variables?.content ?? "") ?? {}) === tested(fields);
  return { ...test, holdsFor, findingFor: (fields: Fields) => (holdsFor(fields) ? test.data : undefined) };
}

export type Test = ReturnType<typeof useTest>;
