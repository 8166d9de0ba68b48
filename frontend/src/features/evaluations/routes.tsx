import { page } from "../../ui";

export const routes = [
  page("/insights/evaluations", () => import("./Evaluations"), ["modeler", "operator", "auditor"]),
  page("/insights/evaluations/:id", () => import("./EvaluationPage"), ["modeler", "operator", "auditor"]),
];
