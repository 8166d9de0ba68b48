import { useState } from "react";

import { toJson } from "../../api/json";

/**
 * An object edited as a list of rows. A row that has no name yet, or shares one, cannot be in the file,
 * so the rows are kept here and read again only when the value changes from outside.
 */
export function useRows<Row>(
  value: unknown,
  read: () => Row[],
  write: (rows: Row[]) => unknown,
  onChange: (value: unknown) => void,
) {
  const spelled = (given: unknown) => toJson(given ?? {});
  const [state, setState] = useState(() => ({ rows: read(), source: spelled(value) }));
  if (state.source !== spelled(value)) setState({ rows: read(), source: spelled(value) });

  const { rows } = state;
  const set = (next: Row[]) => {
    const written = write(next);
    setState({ rows: next, source: spelled(written) });
    onChange(written);
  };
  return {
    rows,
    add: (row: Row) => set([...rows, row]),
    remove: (index: number) => set(rows.filter((_, other) => other !== index)),
    update: (index: number, changes: Partial<Row>) =>
      set(rows.map((row, other) => (other === index ? { ...row, ...changes } : row))),
  };
}
