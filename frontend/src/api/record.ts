/**
 * A case's record as the API and the live stream send it. `make types` generates its entries and inputs.
 *
 * A field at its default is left out, so it is optional here. A field typed `unknown` holds user data, in which
 * times are tagged: pass it through `untag` before showing it. The engine's own times are plain ISO text.
 */
import type { components } from "./entries";
import { isObject } from "./json";

type Structs = components["schemas"];

export type Pin = Structs["Pin"];
export type Reference = Structs["Reference"];

/** An erasure is the ledger's own link, which the engine never sees. */
type EraseCase = { kind: "EraseCase"; by: string; why: string };
type BodiesErased = { kind: "BodiesErased" };
/** All that is known of an entry whose link has been erased or cannot be read. */
type Outlined = { kind: "Outlined"; was: string };
/** Stands in for the entries of a step that has none, so that its input is still told. */
type NoEntries = { kind: "NoEntries" };
/** Most entries have these, so they can be asked of any. */
type Place = { node?: number; element?: string; id?: number };

export type Input = Structs["Input"] | EraseCase;
export type Entry = (Structs["Entry"] | BodiesErased | Outlined | NoEntries) & Place;
export type EntryKind = Entry["kind"];
export type EntryOf<Kind extends EntryKind> = Extract<Entry, { kind: Kind }>;

export type Link = {
  seq: number;
  time: string;
  hash: string;
  outline: string[];
  erased: boolean;
  input: Input | null;
  entries: Entry[];
};

/** A link's entries or, if it holds none, what its outline says of them. */
export function entriesOf(link: Link): Entry[] {
  if (link.entries.length) return link.entries;
  if (!link.outline.length) return [{ kind: "NoEntries" }];
  return link.outline.map((line) => {
    const [was = "", ...element] = line.split(" ");
    return was === "BodiesErased" ? { kind: was } : { kind: "Outlined", was, element: element.join(" ") || undefined };
  });
}

/** The models that an entry pins. */
export function pinsOf(entry: Entry): Pin[] | undefined {
  return "pins" in entry ? entry.pins : undefined;
}

/** A recorded value for reading: a tagged time becomes its text, and an escaped key loses its extra `$`. */
export function untag(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(untag);
  if (!isObject(value)) return value;
  const pairs = Object.entries(value);
  const [only] = pairs;
  if (only && pairs.length === 1 && /^\$[^$]/.test(only[0])) return untag(only[1]);
  return Object.fromEntries(pairs.map(([name, inner]) => [name.replace(/^\$/, ""), untag(inner)]));
}
