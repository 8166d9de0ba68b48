import { lazy } from "react";

export const RulesEditor = lazy(() => import("./Editor"));
