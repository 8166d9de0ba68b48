export { PinnedReports } from "./Pinned";
