import { page } from "../../ui";

/** They stand outside the shell, which would ask for a sign-in. */
export const publicRoutes = [
  page("/public/start/:key", () => import("./PublicStart")),
  page("/public/task", () => import("./LinkedTask")),
];
