import { page } from "../../ui";

export const routes = [page("/insights/scorecards", () => import("./Scorecards"), ["modeler", "operator", "auditor"])];
