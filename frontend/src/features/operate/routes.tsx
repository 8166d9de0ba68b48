import { page } from "../../app/page";

export const routes = [
  page("/incidents", () => import("./Incidents"), ["operator", "auditor"]),
  page("/incidents/holds", () => import("./Holds"), ["operator", "auditor"]),
  page("/incidents/migration", () => import("./Migration"), ["operator"]),
  page("/incidents/bulk", () => import("./Batches"), ["operator", "auditor"]),
];
