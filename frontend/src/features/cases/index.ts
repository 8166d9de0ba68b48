export { CaseStatus, reference, stateInWords } from "./CaseStatus";
export { useElementNames, useElements } from "./useElementNames";
