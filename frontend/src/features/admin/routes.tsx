import { page } from "../../app/page";

export const routes = [
  page("/admin/:section?", () => import("./Admin"), ["admin", "auditor"]),
  page("/account", () => import("./Account")),
];
