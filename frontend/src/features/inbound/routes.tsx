import { page } from "../../ui";

export const routes = [page("/incidents/deliveries", () => import("./Deliveries"), ["operator", "auditor", "modeler"])];
