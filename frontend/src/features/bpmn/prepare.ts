/** Making a file that the engine accepts into one that bpmn-js can draw and save without loss. */

const BPMN = "http://www.omg.org/spec/BPMN/20100524/MODEL";

/** The engine takes an undeclared reference as the code or name. bpmn-js would drop it, so it is declared. */
const DECLARATIONS: Record<string, [type: string, meaning: string]> = {
  errorRef: ["error", "errorCode"],
  escalationRef: ["escalation", "escalationCode"],
  messageRef: ["message", "name"],
  signalRef: ["signal", "name"],
};
const BEFORE_FLOWS = new Set(["documentation", "extensionElements", "incoming"]);

function complete(root: Element): boolean {
  const all = [...root.getElementsByTagNameNS(BPMN, "*")];
  const byId = new Map(all.map((each) => [each.id, each]));
  const create = (type: string) =>
    root.ownerDocument.createElementNS(BPMN, root.prefix ? `${root.prefix}:${type}` : type);
  const declared = new Map<string, string>();
  let changed = false;
  for (const [index, each] of all.entries()) {
    if (each.localName === "sequenceFlow" && !each.id) {
      each.id = `Flow_unnamed_${index}`;
      changed = true;
    }
    for (const [attribute, [type, meaning]] of Object.entries(DECLARATIONS)) {
      const reference = each.getAttribute(attribute);
      if (!reference || byId.has(reference) || byId.has(reference.split(":").at(-1)!)) continue;
      if (!declared.has(type + reference)) {
        const declaration = root.insertBefore(create(type), root.querySelector(":scope > process"));
        declaration.id = `${type}_declared_${index}`;
        declaration.setAttribute(meaning, reference);
        declared.set(type + reference, declaration.id);
      }
      each.setAttribute(attribute, declared.get(type + reference)!);
      changed = true;
    }
  }
  if (root.querySelector("BPMNShape")) return changed;
  // The layout follows a node's own lists of flows, which the standard lets a file leave out.
  for (const each of all) if (each.localName === "incoming" || each.localName === "outgoing") each.remove();
  for (const flow of all.filter((each) => each.localName === "sequenceFlow")) {
    for (const [end, list] of Object.entries({ sourceRef: "outgoing", targetRef: "incoming" })) {
      const node = byId.get(flow.getAttribute(end) ?? "");
      const mention = Object.assign(create(list), { textContent: flow.id });
      node?.insertBefore(mention, [...node.children].find((child) => !BEFORE_FLOWS.has(child.localName)) ?? null);
    }
  }
  return true;
}

export async function prepare(xml: string): Promise<string> {
  const document = new DOMParser().parseFromString(xml, "text/xml");
  if (document.querySelector("parsererror") || !complete(document.documentElement)) return xml;
  const completed = new XMLSerializer().serializeToString(document);
  return document.querySelector("BPMNShape") ? completed : (await import("bpmn-auto-layout")).layoutProcess(completed);
}
