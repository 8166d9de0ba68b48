import { page } from "../../ui";

export const routes = [page("/recall", () => import("./Recall"), ["modeler", "operator", "auditor"])];
