import { createContext } from "react";

/** Whether the file is only being read, in which case every control of its form is disabled. */
export const ReadOnly = createContext(false);
