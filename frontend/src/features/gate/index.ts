export { default as Verdict } from "./Verdict";
export { useModelDoor } from "./usePolicy";
