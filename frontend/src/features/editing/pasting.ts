/** Copy and paste in the XML of a case or of a decision graph, within a file or from one to another. */

export type Notation = {
  /** Attributes that name a part of their element which is written elsewhere, such as its definition. */
  owns: string[];
  /** Selects the elements that draw a connection, which is copied only with both of its ends. */
  connections: string;
  /** Where a copy goes when its original's parent is not in this file. */
  home: (original: Element, root: Element) => Element;
  /** Last changes to the copies, once they are in the file. */
  finish?: (copies: Element[]) => void;
};
type Copied = { root: Element; ids: string[]; pastes: number };

const OFFSET = 40;
const REFERENCE = /Refs?$|^href$/;
const clipboards = new Map<Notation, Copied>();

const parse = (xml: string) => new DOMParser().parseFromString(xml, "application/xml").documentElement;
const within = (element: Element) => [element, ...element.querySelectorAll("*")];
const byId = (root: Element) => new Map(within(root).flatMap((each) => (each.id ? [[each.id, each] as const] : [])));
const referencesOf = (element: Element) => [...element.attributes].filter(({ name }) => REFERENCE.test(name));
const idsIn = (reference: Attr) => reference.value.split(/\s+/).map((each) => each.replace(/^#/, ""));
const diagramOf = (root: Element) => root.querySelector("CMMNDiagram, DMNDiagram");

export function copyElements(notation: Notation, xml: string, ids: string[]): void {
  if (ids.length) clipboards.set(notation, { root: parse(xml), ids, pastes: 0 });
}

/** The outermost of the chosen elements, with the parts that they own. */
function originalsOf({ root, ids }: Copied, { owns }: Notation): Element[] {
  const index = byId(root);
  const found = new Set(ids.flatMap((id) => index.get(id) ?? []).filter((each) => !diagramOf(root)?.contains(each)));
  for (const element of found) {
    const owned = within(element).flatMap((each) => referencesOf(each).filter(({ name }) => owns.includes(name)));
    for (const id of owned.flatMap(idsIn)) if (index.has(id)) found.add(index.get(id)!);
  }
  return [...found].filter((each) => ![...found].some((other) => other !== each && other.contains(each)));
}

/** A deep copy for a file that may be in another version of the standard, and so in other namespaces. */
function translated(node: Node, into: Element, namespaces: Map<string | null, string | null>): Node {
  if (!(node instanceof Element)) return into.ownerDocument.importNode(node);
  const copy = into.ownerDocument.createElementNS(
    namespaces.get(node.namespaceURI) ?? node.namespaceURI,
    node.nodeName,
  );
  for (const { namespaceURI, name, value } of node.attributes)
    if (!name.startsWith("xmlns")) copy.setAttributeNS(namespaceURI, name, value);
  copy.append(...[...node.childNodes].map((child) => translated(child, into, namespaces)));
  return copy;
}

/** The file with copies of what was last copied, beside the originals, and the ids of those that were chosen. */
export function pasteElements(notation: Notation, xml: string): { xml: string; ids: string[] } | undefined {
  const copied = clipboards.get(notation);
  const root = parse(xml);
  const [from, diagram] = [copied && diagramOf(copied.root), diagramOf(root)];
  const originals = copied ? originalsOf(copied, notation) : [];
  if (!copied || !from || !diagram || !originals.length) return undefined;
  const [source, present] = [byId(copied.root), byId(root)];
  const namespaces = new Map([
    [copied.root.namespaceURI, root.namespaceURI],
    [from.namespaceURI, diagram.namespaceURI],
  ]);
  const copyTo = (parent: Element, original: Element) => {
    const copy = translated(original, root, namespaces) as Element;
    const last = [...parent.children].findLast((each) => each.localName === original.localName);
    return parent.insertBefore(copy, last ? last.nextSibling : parent.querySelector(":scope > DMNDI"));
  };

  const copies = originals.map((each) =>
    copyTo(present.get(each.parentElement!.id) ?? notation.home(each, root), each),
  );
  const inside = () => new Set(copies.flatMap(within).map((each) => each.id));
  const leadsOut = (element: Element, ids: Set<string>) =>
    within(element).some((each) =>
      referencesOf(each).some((one) => idsIn(one).some((id) => source.has(id) && !ids.has(id))),
    );
  const whole = inside();
  for (const connection of copies.flatMap((each) => [...each.querySelectorAll(notation.connections)]))
    if (leadsOut(connection, whole)) connection.remove();
  const kept = inside();
  const drawings = [...from.children]
    .filter((each) => referencesOf(each).length && !leadsOut(each, kept))
    .map((each) => copyTo(diagram, each));

  const added = [...copies, ...drawings].flatMap(within);
  const fresh = new Map<string, string>();
  for (const element of added.filter((each) => each.id)) {
    let id = element.id;
    for (let count = 2; present.has(id) || (id !== element.id && source.has(id)); count++)
      id = `${element.id}_${count}`;
    fresh.set(element.id, id);
    present.set((element.id = id), element);
  }
  const shift = OFFSET * ++copied.pastes;
  for (const element of added) {
    for (const each of referencesOf(element)) each.value = each.value.replace(/[^#\s]+/g, (id) => fresh.get(id) ?? id);
    const notBy = element.getAttributeNode("notBy");
    if (notBy) notBy.value = notBy.value.replace(/=.*|[^,\s]+/gs, (entry) => fresh.get(entry) ?? entry);
    for (const axis of ["x", "y"].filter((name) => element.hasAttribute(name) && diagram.contains(element)))
      element.setAttribute(axis, String(Number(element.getAttribute(axis)) + shift));
  }
  notation.finish?.(copies);
  return { xml: new XMLSerializer().serializeToString(root), ids: copied.ids.flatMap((id) => fresh.get(id) ?? []) };
}
