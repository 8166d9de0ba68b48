import type { Role } from "../../api/session";
import { page } from "../../ui";

const READERS: Role[] = ["modeler", "operator", "auditor"];

export const routes = [
  page("/proposals", () => import("./Proposals"), READERS),
  page("/proposals/:id", () => import("./ProposalPage"), READERS),
];
