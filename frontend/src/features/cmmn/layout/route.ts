/** Right-angled lines that go around the shapes in their way, where a few turns allow it. */
import type { Box } from "./arrange";

export type Point = { x: number; y: number };

const CLEARANCE = 20;

function crosses(from: Point, to: Point, box: Box, margin: number): boolean {
  const [left, right, top, bottom] = [
    Math.min(from.x, to.x),
    Math.max(from.x, to.x),
    Math.min(from.y, to.y),
    Math.max(from.y, to.y),
  ];
  return (
    left < box.x + box.width + margin &&
    right > box.x - margin &&
    top < box.y + box.height + margin &&
    bottom > box.y - margin
  );
}

function holds(box: Box, other: Box): boolean {
  const [x, y] = [other.x + other.width / 2, other.y + other.height / 2];
  return x > box.x && y > box.y && x < box.x + box.width && y < box.y + box.height;
}

/** The first obstacle is the source, which the line may touch. */
function cost(line: Point[], obstacles: Box[]): number {
  return line.slice(1).reduce((sum, to, index) => {
    const from = line[index];
    return (
      sum +
      30 +
      Math.abs(to.x - from.x) +
      Math.abs(to.y - from.y) +
      2000 * obstacles.filter((box) => crosses(from, to, box, box === obstacles[0] ? 0 : 6)).length
    );
  }, 0);
}

/** From a source to a target that is entered from the left or, if it sits `below` its host, from above or below. */
export function route(source: Box, target: Box, below: boolean, shapes: Box[]): Point[] {
  const middle = { x: target.x + target.width / 2, y: target.y + target.height / 2 };
  const right = { x: source.x + source.width, y: source.y + source.height / 2 };
  const x = source.x + source.width / 2;
  const turn = target.x - CLEARANCE;
  const arrival = (y: number): Point[] =>
    below
      ? [
          { x: middle.x, y },
          { x: middle.x, y: y < middle.y ? target.y : target.y + target.height },
        ]
      : [
          { x: turn, y },
          { x: turn, y: middle.y },
          { x: target.x, y: middle.y },
        ];

  const lanes = [1, 2].flatMap((far) => [source.y + source.height + far * CLEARANCE, source.y - far * CLEARANCE]);
  lanes.push(target.y + target.height + CLEARANCE / 2);
  const lines = lanes.map((y) => [
    { x, y: y < right.y ? source.y : source.y + source.height },
    { x, y },
    ...arrival(y),
  ]);
  if (right.x < turn) {
    const level = !below && Math.abs(right.y - middle.y) < 2;
    lines.unshift(
      level
        ? [
            { x: right.x, y: middle.y },
            { x: target.x, y: middle.y },
          ]
        : [right, ...arrival(right.y)],
    );
  }
  const obstacles = [source, ...shapes.filter((box) => box !== target && !holds(box, source) && !holds(box, target))];
  return lines
    .map((line) => ({ line, cost: cost(line, obstacles) }))
    .reduce((best, each) => (each.cost < best.cost ? each : best)).line;
}
