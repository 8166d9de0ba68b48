/** Places a case's items: what waits for something stands to its right, and the rest fills rows below. */
import { criteriaOf, fileItems, is, itemsIn, list, type Node } from "../model/moddle";

export type Box = { x: number; y: number; width: number; height: number };
type Block = { node: Node; width: number; height: number; inner: Placed[] };
type Placed = Block & { x: number; y: number };

const GAP = { x: 70, y: 50 };
const PADDING = { x: 40, top: 50, bottom: 45 };
const ROW_WIDTH = 760;
const CRITERION = { width: 20, height: 28 };

/** The box of the plan model, of each item and case file item in it, and of each criterion. */
export function arrange(caseNode: Node, x: number, y: number): Map<Node, Box> {
  const boxes = new Map<Node, Box>();
  const place = (block: Block, left: number, top: number) => {
    const box = { x: left, y: top, width: block.width, height: block.height };
    boxes.set(block.node, box);
    block.inner.forEach((inner) => place(inner, left + inner.x, top + inner.y));
  };
  const planModel: Node = caseNode.casePlanModel;
  place(
    container(planModel, [...fileItems(caseNode.caseFileModel), ...itemsIn(planModel)], new Set([planModel])),
    x,
    y,
  );
  for (const [host, box] of [...boxes]) attachCriteria(host, box, boxes);
  return boxes;
}

/** A stage definition can be drawn open only once; `opened` holds those that have been. */
function blockOf(node: Node, opened: Set<Node>): Block {
  const definition: Node | undefined = node.definitionRef;
  if (definition && is(definition, "PlanFragment") && !opened.has(definition))
    return container(node, itemsIn(definition), opened.add(definition));
  const [width, height] = is(node, "CaseFileItem")
    ? [36, 50]
    : is(definition, "EventListener")
      ? [36, 36]
      : is(definition, "Milestone")
        ? [110, 40]
        : [110, 80];
  return { node, width, height: Math.max(height, list(node, "entryCriteria").length * CRITERION.height), inner: [] };
}

function container(node: Node, children: Node[], opened: Set<Node>): Block {
  const blocks = children.map((child) => blockOf(child, opened));
  const sources = sourcesAmong(blocks);
  const inner: Placed[] = [];
  let [left, top, bottom] = [0, 0, 0];
  // Connected groups first; then single items, with the discretionary ones last.
  const order = (group: Block[]) => (group.length > 1 ? 0 : is(group[0].node, "DiscretionaryItem") ? 2 : 1);
  for (const group of groups(blocks, sources).sort((a, b) => order(a) - order(b))) {
    const placed = columns(group, sources);
    const { width, height } = extent(placed);
    if (left > 0 && left + width > ROW_WIDTH) [left, top] = [0, bottom + GAP.y];
    inner.push(...placed.map((block) => ({ ...block, x: block.x + left + PADDING.x, y: block.y + top + PADDING.top })));
    [left, bottom] = [left + width + GAP.y, Math.max(bottom, top + height)];
  }
  const { width, height } = extent(inner);
  return { node, width: Math.max(width + PADDING.x, 190), height: Math.max(height + PADDING.bottom, 110), inner };
}

function extent(placed: Placed[]) {
  return {
    width: placed.reduce((most, block) => Math.max(most, block.x + block.width), 0),
    height: placed.reduce((most, block) => Math.max(most, block.y + block.height), 0),
  };
}

function within(block: Block): Node[] {
  return [block.node, ...block.inner.flatMap(within)];
}

/** For each block, the siblings that it or anything in it listens to. */
function sourcesAmong(blocks: Block[]): Map<Block, Block[]> {
  const holders = new Map(blocks.flatMap((block) => within(block).map((node) => [node, block] as const)));
  return new Map(
    blocks.map((block) => {
      const parts = within(block)
        .flatMap(criteriaOf)
        .flatMap((criterion) => list(criterion.sentryRef, "onParts"));
      const heard = new Set(parts.map((part) => holders.get(part.sourceRef ?? part.exitCriterionRef?.$parent)));
      return [block, [...heard].filter((source): source is Block => source !== undefined && source !== block)];
    }),
  );
}

function groups(blocks: Block[], sources: Map<Block, Block[]>): Block[][] {
  const groupOf = new Map(blocks.map((block) => [block, new Set([block])]));
  for (const [block, heard] of sources) {
    for (const source of heard) {
      const joined = groupOf.get(source)!;
      for (const member of groupOf.get(block)!) groupOf.set(member, joined.add(member));
    }
  }
  return [...new Set(groupOf.values())].map((group) => blocks.filter((block) => group.has(block)));
}

/** Each block stands one column after the last of its sources, level with them where there is room. */
function columns(group: Block[], sources: Map<Block, Block[]>): Placed[] {
  const ranks = new Map<Block, number>();
  const rank = (block: Block): number => {
    if (!ranks.has(block)) {
      // A source that is still being ranked closes a cycle, and counts for nothing.
      ranks.set(block, -1);
      ranks.set(block, Math.max(-1, ...sources.get(block)!.map(rank)) + 1);
    }
    return ranks.get(block)!;
  };
  const byColumn: Block[][] = [];
  for (const block of group) (byColumn[rank(block)] ??= []).push(block);

  const placed = new Map<Block, Placed>();
  let x = 0;
  for (const column of byColumn.filter(Boolean)) {
    const level = (block: Block) => {
      const middles = sources
        .get(block)!
        .flatMap((source) => (placed.has(source) ? [placed.get(source)!.y + source.height / 2] : []));
      return middles.length ? middles.reduce((sum, middle) => sum + middle) / middles.length : 0;
    };
    const width = Math.max(...column.map((block) => block.width));
    let free = -Infinity;
    for (const [block, middle] of column.map((each) => [each, level(each)] as const).sort((a, b) => a[1] - b[1])) {
      const y = Math.round(Math.max(free, middle - block.height / 2));
      placed.set(block, { ...block, x: x + Math.round((width - block.width) / 2), y });
      free = y + block.height + GAP.y;
    }
    x += width + GAP.x;
  }
  const top = Math.min(...[...placed.values()].map((block) => block.y));
  return [...placed.values()].map((block) => ({ ...block, y: block.y - top }));
}

/** Entry criteria sit on the left edge and exit criteria on the lower one. Those with a box keep it. */
export function attachCriteria(host: Node, box: Box, boxes: Map<Node, Box>): void {
  const at = (criterion: Node, x: number, y: number) => {
    if (!boxes.has(criterion))
      boxes.set(criterion, {
        x: Math.round(x - CRITERION.width / 2),
        y: Math.round(y - CRITERION.height / 2),
        ...CRITERION,
      });
  };
  list(host, "entryCriteria").forEach((criterion, index, all) =>
    at(criterion, box.x, box.y + (box.height * (index + 0.5)) / all.length),
  );
  list(host, "exitCriteria").forEach((criterion, index) =>
    at(criterion, box.x + box.width - (box.width > 150 ? 45 : 18) - index * 24, box.y + box.height),
  );
}
