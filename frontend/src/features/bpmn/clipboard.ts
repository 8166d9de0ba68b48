/** bpmn-js copies within one diagram, and leaves other tools' settings behind. This copies between models, and whole. */
import type EventBus from "diagram-js/lib/core/EventBus";
import Clipboard from "diagram-js/lib/features/clipboard/Clipboard";

import type { Node } from "./moddle";

type Moddle = { createAny(type: string, uri: string, properties: object): Node };

function copyForeign(eventBus: EventBus, moddle: Moddle): void {
  function twinOf(node: Node): Node {
    const children = node.$children && { $children: node.$children.map(twinOf) };
    return moddle.createAny(node.$type, node.$descriptor.ns.uri, { ...node, ...children });
  }
  // Changing an element's type copies it too, and there the old type's settings should stay behind.
  let copying = false;
  const events = ["copyPaste.copyElement", "copyPaste.pasteElement"];
  eventBus.on(events, 5000, () => void (copying = true));
  eventBus.on(events, 1, () => void (copying = false));
  eventBus.on("moddleCopy.canCopyProperties", 5000, (event: { sourceElement: Node; targetElement: Node }) => {
    if (copying) Object.assign(event.targetElement.$attrs, event.sourceElement.$attrs);
  });
  eventBus.on("moddleCopy.canCopyProperty", 5000, ({ property }: { property?: Node }) =>
    copying && property?.$descriptor?.isGeneric ? twinOf(property) : undefined,
  );
}
copyForeign.$inject = ["eventBus", "moddle"];

export const clipboardModule = { __init__: [copyForeign], clipboard: ["value", new Clipboard()] };
