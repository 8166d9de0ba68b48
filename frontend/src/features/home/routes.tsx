import { page } from "../../app/page";

export const routes = [page("/", () => import("./Home"))];
