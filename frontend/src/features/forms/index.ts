import { lazy } from "react";

export { type Row, variablesOf } from "./entered";
export { Entry } from "./Entry";

export const FormEditor = lazy(() => import("./Editor"));
export { asksByCheckbox } from "./entered";
export { VerdictButtons } from "./VerdictButtons";
export { useDraftSweep, useTaskDraft } from "./taskDrafts";
export { FieldNotes, type Path } from "./notes";
export { TypedValue } from "./TypedValue";
