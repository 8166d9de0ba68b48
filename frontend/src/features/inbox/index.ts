export { StartableList } from "./Startables";
export { TaskBadges } from "./TaskRow";
export type { Startable } from "./types";
export { TaskCount, useCounts } from "./TaskCount";
