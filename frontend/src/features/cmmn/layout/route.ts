import type { Box } from "./arrange";

export type Point = { x: number; y: number };

const CLEARANCE = 22;

/** A right-angled line from a source to a criterion, which it enters from the left or, for an exit, from below. */
export function route(source: Box, target: Box, exit: boolean): Point[] {
  const middle = { x: target.x + target.width / 2, y: target.y + target.height / 2 };
  const right = { x: source.x + source.width, y: source.y + source.height / 2 };
  const under = { x: source.x + source.width / 2, y: source.y + source.height };
  if (exit) {
    // From inside the stage that it ends, the line need not leave that stage.
    const y =
      under.y + CLEARANCE < target.y && under.x < middle.x + 45
        ? Math.min(under.y + CLEARANCE, target.y - 8)
        : undefined;
    const lane = y ?? Math.max(under.y, target.y + target.height) + CLEARANCE / 2;
    return [
      under,
      { x: under.x, y: lane },
      { x: middle.x, y: lane },
      { x: middle.x, y: lane < target.y ? target.y : target.y + target.height },
    ];
  }
  const end = { x: target.x, y: middle.y };
  const turn = target.x - CLEARANCE;
  if (right.x >= turn) {
    const lane = under.y + CLEARANCE;
    return [under, { x: under.x, y: lane }, { x: turn, y: lane }, { x: turn, y: end.y }, end];
  }
  return Math.abs(right.y - end.y) < 2
    ? [{ x: right.x, y: end.y }, end]
    : [right, { x: turn, y: right.y }, { x: turn, y: end.y }, end];
}
