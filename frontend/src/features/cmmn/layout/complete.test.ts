import CmmnModdle from "cmmn-moddle";
import { describe, expect, it } from "vitest";

import { criteriaOf, itemsIn, itemsOf, list, type Node } from "../model/moddle";
import { schemas } from "../model/schema";
import type { Box } from "./arrange";
import { completeDiagram } from "./complete";

const files = import.meta.glob<string>("../../../../../tests/kirto/engine/cmmn/scenarios/*.cmmn", {
  query: "?raw",
  import: "default",
  eager: true,
});
const MODELS = Object.fromEntries(Object.entries(files).map(([path, xml]) => [path.split("/").at(-1)!, xml]));
const moddle = new CmmnModdle(schemas);

function open(xml: string): Promise<{ definitions: Node; warnings: string[] }> {
  return new Promise((resolve, reject) =>
    moddle.fromXML(
      xml,
      "cmmn:Definitions",
      (error: Error, definitions: Node, context: { warnings: Error[]; elementsById: object }) => {
        if (error) return reject(error);
        completeDiagram(definitions, moddle, new Set(Object.keys(context.elementsById)));
        resolve({ definitions, warnings: context.warnings.map((each) => each.message) });
      },
    ),
  );
}

const save = (definitions: Node) =>
  new Promise<string>((resolve) =>
    moddle.toXML(definitions, { format: true }, (_: Error, xml: string) => resolve(xml)),
  );
const drawnIn = (definitions: Node): Node[] => definitions.CMMNDI.diagrams[0].diagramElements;
const overlap = (a: Box, b: Box) =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
const inside = (a: Box, b: Box) =>
  a.x > b.x && a.y > b.y && a.x + a.width < b.x + b.width && a.y + a.height < b.y + b.height;

describe.each(Object.entries(MODELS))("%s, which has no diagram", (_, xml) => {
  it("gets each item inside its stage and clear of its siblings, and a line for each on-part", async () => {
    const { definitions } = await open(xml);
    const drawn = new Map(drawnIn(definitions).map((each) => [each.cmmnElementRef, each]));
    const planModel: Node = definitions.cases[0].casePlanModel;
    for (const host of [planModel, ...itemsOf(planModel)]) {
      const boxes = itemsIn(host.definitionRef?.$instanceOf("cmmn:PlanFragment") ? host.definitionRef : host).map(
        (item) => drawn.get(item)!.bounds as Box,
      );
      expect(
        boxes.filter(
          (box) => !inside(box, drawn.get(host)!.bounds) || boxes.some((other) => other !== box && overlap(box, other)),
        ),
      ).toEqual([]);
      expect(
        criteriaOf(host)
          .flatMap((criterion) => [criterion, ...list(criterion.sentryRef, "onParts")])
          .filter((each) => !drawn.has(each)),
      ).toEqual([]);
    }
  });

  it("is saved with every element and attribute that it had", async () => {
    const { definitions, warnings } = await open(xml);
    const saved = await save(definitions);
    const said = xml
      .match(/<[\w:]+|[\w:]+="[^"]*"/g)!
      .filter((part) => !/^xmlns|="(true|false)"$/.test(part) || /^isBlocking="false|^autoComplete="true/.test(part));
    expect(warnings).toEqual([]);
    expect(said.filter((part) => saved.split(part).length < xml.split(part).length)).toEqual([]);
  });
});

it("points a connector of Flowable's, which names its source, at the on-part", async () => {
  const { definitions } = await open(MODELS["faults.cmmn"]);
  const edge = drawnIn(definitions).find((each) => each.waypoint)!;
  edge.cmmnElementRef = edge.cmmnElementRef.sourceRef;
  const edges = drawnIn((await open(await save(definitions))).definitions).filter((each) => each.waypoint);
  expect(edges.map((each) => [each.id, each.cmmnElementRef.standardEvent])).toEqual([[edge.id, "fault"]]);
});
