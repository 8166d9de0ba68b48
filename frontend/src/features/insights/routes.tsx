import { page } from "../../app/page";

export const routes = [page("/insights", () => import("./Insights"), ["modeler", "operator", "auditor"])];
