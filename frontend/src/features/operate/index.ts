export { BulkActions } from "./BulkActions";
export { CaseItems, IncidentActions, isWork, type Located, SkipItem } from "./CaseActions";
export { OperatePage } from "./OperatePage";
export { entryOf, read as readEntry } from "./entries";
export { askForFullReview, FullReviews } from "./FullReviews";
export { ask, openForm, Reason, type Request } from "./Reason";
export { ValueFields } from "./VariableRows";
export { CallsStopped } from "./stopSwitch";
export { type Locate, Waiting } from "./Waiting";
