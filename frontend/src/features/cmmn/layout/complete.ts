/** Gives a document the diagram that cmmn-js needs: a whole one where it has none, and what Flowable's lack. */
import { criteriaOf, discretionaryItems, is, itemsOf, list, type Moddle, type Node } from "../model/moddle";
import { arrange, attachCriteria, type Box } from "./arrange";
import { type Point, route } from "./route";

export function completeDiagram(definitions: Node, moddle: Moddle, taken: Set<string>): void {
  const create = (parent: Node, type: string, properties: object = {}) =>
    Object.assign(moddle.create(type, properties), { $parent: parent });
  const freshId = (prefix: string) => {
    let number = 1;
    while (taken.has(`${prefix}_${number}`)) number += 1;
    taken.add(`${prefix}_${number}`);
    return `${prefix}_${number}`;
  };
  const identify = (node: Node) => (node.id ||= freshId(node.$type.replace(/.*:/, "")));

  const holder: Node = (definitions.CMMNDI ??= create(definitions, "cmmndi:CMMNDI"));
  const diagram: Node = (holder.get("diagrams")[0] ??= create(holder, "cmmndi:CMMNDiagram"));
  const drawn: Node[] = diagram.get("diagramElements");
  [diagram, ...drawn].forEach(identify);
  const shapes = drawn.filter((each) => each.bounds && each.cmmnElementRef);
  const boxes = new Map<Node, Box>(shapes.map((shape) => [shape.cmmnElementRef, shape.bounds]));
  const given = new Set(boxes.keys());

  function addEdge(waypoints: Point[], properties: object) {
    const edge = create(diagram, "cmmndi:CMMNEdge", {
      id: freshId("CMMNEdge"),
      label: moddle.create("cmmndi:CMMNLabel"),
      ...properties,
    });
    edge.waypoint = waypoints.map((point) => create(edge, "dc:Point", point));
    drawn.push(edge);
  }

  for (const caseNode of list(definitions, "cases").filter((each) => each.casePlanModel)) {
    const hosts = [caseNode.casePlanModel as Node, ...itemsOf(caseNode.casePlanModel)];
    const isNew = !boxes.has(caseNode.casePlanModel);
    if (isNew) {
      const top = Math.max(0, ...[...boxes.values()].map((box) => box.y + box.height)) + 80;
      for (const [node, box] of arrange(caseNode, 140, top)) if (!given.has(node)) boxes.set(node, box);
    }
    for (const host of hosts.filter((each) => boxes.has(each))) {
      attachCriteria(host, boxes.get(host)!, boxes);
      for (const criterion of criteriaOf(host)) {
        for (const part of list(criterion.sentryRef, "onParts")) {
          const source = boxes.get(part.exitCriterionRef ?? part.sourceRef);
          identify(part);
          const edges = drawn.filter((edge) => edge.targetCMMNElementRef === criterion);
          // Flowable's connectors name their source, where the standard has them name the on-part.
          const edge =
            edges.find((each) => each.cmmnElementRef === part) ??
            edges.find((each) => each.cmmnElementRef && each.cmmnElementRef === part.sourceRef);
          const usual = ["complete", "occur"].includes(part.standardEvent);
          if (edge) edge.cmmnElementRef = part;
          else if (source) {
            const waypoints = route(source, boxes.get(criterion)!, is(criterion, "ExitCriterion"), [...boxes.values()]);
            addEdge(waypoints, {
              cmmnElementRef: part,
              targetCMMNElementRef: criterion,
              isStandardEventVisible: !usual,
            });
          }
        }
      }
      const offered =
        isNew && is(host.definitionRef, "HumanTask") ? discretionaryItems(host.definitionRef.planningTable) : [];
      for (const item of offered.filter((each) => boxes.has(each))) {
        const waypoints = route(boxes.get(host)!, boxes.get(item)!, true, [...boxes.values()]);
        addEdge(waypoints, { sourceCMMNElementRef: host, targetCMMNElementRef: item });
      }
    }
  }

  for (const [node, { x, y, width, height }] of boxes) {
    if (given.has(node)) continue;
    const shape = create(diagram, "cmmndi:CMMNShape", { id: freshId(`${identify(node)}_di`), cmmnElementRef: node });
    Object.assign(shape, {
      bounds: create(shape, "dc:Bounds", { x, y, width, height }),
      label: create(shape, "cmmndi:CMMNLabel"),
    });
    drawn.push(shape);
  }
}
