export { CaseFilters } from "./CaseFilters";
export { Export } from "./Export";
export { useElementNames, useElements } from "./useElementNames";
