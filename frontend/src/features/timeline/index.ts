export { type Element, elementsIn } from "./elements";
export { type Moment, momentsOf, standingAt } from "./history";
export { lineAt, positionOf, rowsOf } from "./rows";
export { type Line, type Lookup } from "./sentences";
export { Timeline } from "./Timeline";
