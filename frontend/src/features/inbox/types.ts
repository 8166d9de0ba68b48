import type { Schemas } from "../../api/client";

export type Task = Required<Schemas["Task"]>;
export type TaskDetail = Required<Schemas["TaskDetail"]>;
export type Note = Schemas["Note"];
export type Startable = Schemas["Startable"];
export type Values = Record<string, unknown>;
