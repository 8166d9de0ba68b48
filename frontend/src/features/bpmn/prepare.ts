/** Making a file that the engine accepts into one that bpmn-js can draw and save without loss. */

const BPMN = "http://www.omg.org/spec/BPMN/20100524/MODEL";
const DI = "http://www.omg.org/spec/BPMN/20100524/DI";

/** The engine takes an undeclared reference as the code or name. bpmn-js would drop it, so it is declared. */
const DECLARATIONS: Record<string, [type: string, meaning: string]> = {
  errorRef: ["error", "errorCode"],
  escalationRef: ["escalation", "escalationCode"],
  messageRef: ["message", "name"],
  signalRef: ["signal", "name"],
};

/** bpmn-js looks for an event's message or signal in its first trigger, and stops taking edits if that is a timer. */
function putNamedTriggerFirst(event: Element): boolean {
  const triggers = [...event.children].filter((each) => each.localName.endsWith("EventDefinition"));
  const named = triggers.find((each) => each.localName.replace("EventDefinition", "Ref") in DECLARATIONS);
  if (!named || named === triggers[0]) return false;
  triggers[0]!.before(named);
  return true;
}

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
    if (each.localName.endsWith("Event") && putNamedTriggerFirst(each)) changed = true;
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
  return changed;
}

/** The layout collapses a sub-process unless a diagram says otherwise, and that would hide its tokens. */
function askForExpanded(root: Element): void {
  const add = (parent: Element, type: string, drawn?: Element) => {
    const added = parent.appendChild(root.ownerDocument.createElementNS(DI, `bpmndi:${type}`));
    if (drawn) added.setAttribute("bpmnElement", drawn.id);
    return added;
  };
  for (const empty of root.querySelectorAll("BPMNDiagram")) empty.remove();
  const drawn = root.querySelector("collaboration:has(participant)") ?? root.querySelector("process");
  const plane = add(add(root, "BPMNDiagram"), "BPMNPlane", drawn ?? undefined);
  for (const container of root.querySelectorAll("subProcess, transaction, adHocSubProcess")) {
    add(plane, "BPMNShape", container).setAttribute("isExpanded", "true");
  }
}

function retype(element: Element, type: string): void {
  const { ownerDocument, prefix } = element;
  const other = ownerDocument.createElementNS(BPMN, prefix ? `${prefix}:${type}` : type);
  for (const attribute of element.attributes) other.setAttributeNode(attribute.cloneNode() as Attr);
  other.append(...element.childNodes);
  element.replaceWith(other);
}

const parsed = (xml: string) => new DOMParser().parseFromString(xml, "text/xml");
const written = (document: Document) => new XMLSerializer().serializeToString(document);

/** The layout refuses a complex gateway, so each is placed as an inclusive one. */
async function laidOut(document: Document): Promise<string> {
  const complex = [...document.querySelectorAll("complexGateway")];
  complex.forEach((each) => retype(each, "inclusiveGateway"));
  const { layoutProcess } = await import("bpmn-auto-layout");
  const { xml } = await layoutProcess(written(document));
  if (!complex.length) return xml;
  const drawn = parsed(xml);
  for (const each of drawn.querySelectorAll("inclusiveGateway"))
    if (complex.some(({ id }) => id === each.id)) retype(each, "complexGateway");
  return written(drawn);
}

export async function prepare(xml: string): Promise<string> {
  const document = parsed(xml);
  if (document.querySelector("parsererror")) return xml;
  const changed = complete(document.documentElement);
  if (document.querySelector("BPMNShape")) return changed ? written(document) : xml;
  askForExpanded(document.documentElement);
  return laidOut(document);
}
