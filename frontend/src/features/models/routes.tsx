import { page } from "../../app/page";
import type { Role } from "../../app/session";

const READERS: Role[] = ["modeler", "operator", "auditor"];

export const routes = [
  page("/models", () => import("./Library"), READERS),
  page("/models/:id", () => import("./ModelPage"), READERS),
];
