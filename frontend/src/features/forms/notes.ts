import { createContext, type ReactNode } from "react";

/** Names, and a list's rows counted from 0. */
export type Path = (string | number)[];

/** What a page says under the fields of its form, and what it does when one of them is selected. */
export const FieldNotes = createContext<
  { noteOn: (path: Path, value: unknown) => ReactNode; onSelect: (path: Path, value: unknown) => void } | undefined
>(undefined);
