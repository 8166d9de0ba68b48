import { lazy } from "react";

export { default as Conversation } from "./Conversation";
export { isAgentEntry, type NotedEntry } from "./turns";

export const AgentEditor = lazy(() => import("./Editor"));
