export { Agreement } from "./Agreement";
export { percent, segmentName } from "./figures";
