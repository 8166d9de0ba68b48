/** Has dmn-js complete the names that the checker knows. */
import type { Suggestions } from "../editing";

type Variable = { name: string; detail?: string; entries: Variable[] };

export class Completion {
  // dmn-js asks for the list when it draws a cell and reads it when the cell is entered, so it is filled in place.
  private readonly names: Variable[] = [];
  readonly module = { variableResolver: ["value", { getVariables: () => this.names, registerProvider() {} }] };

  offer(variables: Suggestions["variables"]): void {
    const byPath = new Map<string, Variable>();
    this.names.length = 0;
    for (const { path, type } of variables) {
      const dot = path.lastIndexOf(".");
      const holder = dot > 0 ? byPath.get(path.slice(0, dot)) : undefined;
      const variable = {
        name: holder ? path.slice(dot + 1) : path,
        detail: type === "Any" ? undefined : type,
        entries: [],
      };
      byPath.set(path, variable);
      (holder?.entries ?? this.names).push(variable);
    }
  }
}
