import { page } from "../../app/page";

export const routes = [page("/cases/:id", () => import("./CasePage"))];
