export { useElementNames, useElements } from "./useElementNames";
