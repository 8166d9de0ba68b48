export { default as Verdict } from "./Verdict";
export { HOPS, isCaseId, kindName, sentence } from "./calls";
export { useModelDoor, usePolicy } from "./usePolicy";
