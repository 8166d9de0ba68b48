import { lazy } from "react";

export { blankDecision } from "./blank";

export const DecisionView = lazy(() => import("./DecisionView"));
export const DmnEditor = lazy(() => import("./Editor"));
export const TableChanges = lazy(() => import("./TableChanges"));
