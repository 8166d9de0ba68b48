/** dmn-js reads DMN 1.3 alone, and draws only what has a diagram and an id. This makes any file into that. */
import { childrenOf, parseXml } from "./outline";

const MODEL = "https://www.omg.org/spec/DMN/20191111/MODEL/";
const DMNDI = "https://www.omg.org/spec/DMN/20191111/DMNDI/";
const DC = "http://www.omg.org/spec/DMN/20180521/DC/";
const DI = "http://www.omg.org/spec/DMN/20180521/DI/";

const SIZES: Record<string, [number, number]> = {
  decision: [180, 80],
  inputData: [125, 45],
  businessKnowledgeModel: [135, 46],
  knowledgeSource: [100, 63],
};
const REQUIREMENTS = ["informationRequirement", "knowledgeRequirement", "authorityRequirement"];
const NEWER = "conditional, filter, for, every, some, typeConstraint";
const IDENTIFIED = [
  ...Object.keys(SIZES),
  ...REQUIREMENTS,
  "decisionTable",
  "input",
  "inputExpression",
  "output",
  "rule",
  "inputEntry",
  "outputEntry",
  "literalExpression",
];

const rebind = (xml: string, from: string, to: string) =>
  xml.replace(/(xmlns(?::[\w.-]+)?\s*=\s*["'])([^"']*)/g, (whole, start: string, uri: string) =>
    uri === from ? start + to : whole,
  );

/**
 * Takes out what DMN 1.4 and 1.5 added, and gives the function that puts it back. An empty list, for which dmn-js has
 * no view, holds the place of each such expression.
 */
function setAside(root: Element): (xml: string) => string {
  const aside = new Map<string, Element>();
  for (const element of root.querySelectorAll(NEWER)) {
    if (element.namespaceURI !== MODEL || !root.contains(element)) continue;
    const isType = element.localName === "typeConstraint";
    const standIn = root.ownerDocument.createElementNS(MODEL, isType ? "itemComponent" : "list");
    aside.set((standIn.id = `set_aside_${aside.size}`), element);
    element.replaceWith(standIn);
  }
  if (!aside.size) return (xml) => xml;
  return (xml) => {
    const saved = parseXml(xml);
    for (const [id, element] of aside) saved.querySelector(`[id="${id}"]`)?.replaceWith(element.cloneNode(true));
    return new XMLSerializer().serializeToString(saved.ownerDocument);
  };
}

/** `restore` gives a 1.4 or 1.5 file its version and its newer parts back. An older one stays 1.3, which can say all that it did. */
export function prepare(original: string): { xml: string; restore: (xml: string) => string } {
  const source = parseXml(original);
  if (source.localName !== "definitions" || source.querySelector("parsererror"))
    throw new Error("The file is not well-formed DMN.");
  const model = source.namespaceURI ?? MODEL;
  const diagram =
    childrenOf(source, "DMNDI")[0]?.namespaceURI ??
    (model.includes("20230324") ? model.replace("MODEL", "DMNDI") : DMNDI);
  const root = parseXml(rebind(rebind(original, model, MODEL), diagram, DMNDI));
  identify(root);
  const putBack = setAside(root);
  if (!root.querySelector("DMNShape")) draw(root);
  const newer = /\/202\d{5}\//.test(model);
  return {
    xml: new XMLSerializer().serializeToString(root),
    restore: (xml) => (newer ? rebind(rebind(putBack(xml), MODEL, model), DMNDI, diagram) : putBack(xml)),
  };
}

function identify(root: Element): void {
  const taken = new Set([...root.querySelectorAll("[id]")].map((each) => each.id));
  let next = 0;
  for (const element of [root, ...root.querySelectorAll(IDENTIFIED.join())]) {
    while (!element.id && taken.has(`element_${++next}`));
    element.id ||= `element_${next}`;
  }
}

/** Each element goes one row above the highest that it requires. */
function draw(root: Element): void {
  const nodes = new Map(childrenOf(root, ...Object.keys(SIZES)).map((each) => [each.id, each]));
  const edges = [...nodes.values()].flatMap((to) =>
    childrenOf(to, ...REQUIREMENTS).flatMap(({ id, firstElementChild }) => {
      const from = nodes.get(firstElementChild?.getAttribute("href")?.split("#")[1] ?? "");
      return from ? [{ id, from, to }] : [];
    }),
  );
  const levels = new Map([...nodes.values()].map((node) => [node, 0]));
  for (let pass = 0; pass < Math.min(nodes.size, 50); pass++) {
    for (const { from, to } of edges) levels.set(to, Math.max(levels.get(to)!, levels.get(from)! + 1));
  }
  const add = (parent: Element, namespace: string, name: string, attributes: Record<string, string | number>) => {
    const element = parent.appendChild(root.ownerDocument.createElementNS(namespace, name));
    for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, String(value));
    return element;
  };
  childrenOf(root, "DMNDI").forEach((empty) => empty.remove());
  const diagram = add(add(root, DMNDI, "dmndi:DMNDI", {}), DMNDI, "dmndi:DMNDiagram", { id: `${root.id}_diagram` });
  const rows = Map.groupBy(nodes.values(), (node) => levels.get(node)!);
  const [top, widest] = [Math.max(...rows.keys()), Math.max(...[...rows.values()].map((row) => row.length))];
  const centres = new Map<Element, { x: number; y: number }>();
  for (const [level, row] of rows) {
    row.forEach((node, index) => {
      const [width, height] = SIZES[node.localName];
      const { x, y } = { x: 250 + (index + (widest - row.length) / 2) * 220, y: 120 + (top - level) * 160 };
      centres.set(node, { x, y });
      const shape = add(diagram, DMNDI, "dmndi:DMNShape", { id: `${node.id}_shape`, dmnElementRef: node.id });
      add(shape, DC, "dc:Bounds", { x: x - width / 2, y: y - height / 2, width, height });
    });
  }
  for (const { id, from, to } of edges) {
    const edge = add(diagram, DMNDI, "dmndi:DMNEdge", { id: `${id}_edge`, dmnElementRef: id });
    const [start, end] = [centres.get(from)!, centres.get(to)!];
    add(edge, DI, "di:waypoint", { x: start.x, y: start.y - SIZES[from.localName][1] / 2 });
    add(edge, DI, "di:waypoint", {
      x: end.x + Math.max(-60, Math.min(60, (start.x - end.x) / 6)),
      y: end.y + SIZES[to.localName][1] / 2,
    });
  }
}
