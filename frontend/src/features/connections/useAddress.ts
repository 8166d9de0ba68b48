import type { Page, Schemas } from "../../api/client";
import { useGet } from "../../api/queries";

const VARIABLE = /\$\{ *env\.([\w-]+) *\}/g;

/** What an endpoint or a base URL stands for in this workspace, and a note that says so if it has variables. */
export function useAddress(written: unknown): { address: string; note?: string } {
  const text = typeof written === "string" ? written : "";
  const names = [...text.matchAll(VARIABLE)].map((found) => found[1]);
  const listed = useGet<Page<Schemas["EnvironmentVariable"]>>("environment", names.length ? "/env" : null).data;
  if (!names.length || !listed) return { address: text };
  const valueOf = (name?: string) => listed.results.find((each) => each.name === name)?.value;
  const unset = names.find((name) => !valueOf(name));
  if (unset)
    return { address: text, note: `${unset} has no value here yet. An admin sets it under Admin, Environment.` };
  const address = text.replace(VARIABLE, (whole: string, name: string, at: number) =>
    text[at + whole.length] === "/" ? valueOf(name)!.replace(/\/$/, "") : valueOf(name)!,
  );
  return { address, note: `In this workspace it is ${address}` };
}
