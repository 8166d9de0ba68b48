import { page } from "../../ui";

export const routes = [page("/reports", () => import("./Reports"))];
