export { BulkActions } from "./BulkActions";
export { CaseItems, IncidentActions, isWork, type Located, SkipItem } from "./CaseActions";
export { OperatePage } from "./OperatePage";
export { ask, type Request } from "./Reason";
export { CallsStopped } from "./stopSwitch";
export { type Locate, Waiting } from "./Waiting";
