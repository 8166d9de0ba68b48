import { page } from "../../app/page";

export const routes = [
  page("/inbox/:taskId?", () => import("./Inbox")),
  page("/start", () => import("./Startables"), ["participant", "modeler", "operator"]),
  page("/start/:key", () => import("./Start"), ["participant", "modeler", "operator"]),
];
