import type { Schemas } from "../../api/client";

export type Connection = Schemas["PublishedConnection"];

/** Whether an entry such as `mcp` or `mcp:orders` covers an address such as `mcp:orders:getOrder`. */
export function covers(entries: string[], address: string): boolean {
  return entries.some((entry) => `${address}:`.startsWith(`${entry.trim().replace(/(:\*)+$/, "")}:`));
}

/** Every entry that would cover some published tool, widest first. */
export function entriesFor(connections: Connection[]): string[] {
  const entries = connections.flatMap(({ type, name, tools }) =>
    tools.flatMap((tool) => [type, `${type}:${name}`, `${type}:${name}:${tool.name}`]),
  );
  return [...new Set(entries)].sort();
}
