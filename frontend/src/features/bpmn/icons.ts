/** Agent, connector and document tasks are drawn with icons of their own, in place of the service task's gears. */
import type BpmnRenderer from "bpmn-js/lib/draw/BpmnRenderer";
import type { Shape } from "bpmn-js/lib/model/Types";
import type EventBus from "diagram-js/lib/core/EventBus";

import { extensionOf } from "./moddle";

const SVG = "http://www.w3.org/2000/svg";

/** On a grid of 24. */
const ICONS = {
  agent: "M10 4l1.9 6.1L18 12l-6.1 1.9L10 20l-1.9-6.1L2 12l6.1-1.9zM19 2v5M16.5 4.5h5M19 17v4M17 19h4",
  connector: "M9 3v5M15 3v5M6 8h12v3a6 6 0 0 1-12 0zM12 17v4",
  document: "M14 3H6v18h12V7zM14 3v4h4M9 12h6M9 16h6",
};

export function drawIcon(gfx: SVGElement, type: string): void {
  const icon = document.createElementNS(SVG, "path");
  const kind = type === "agent:run" ? "agent" : "connector";
  icon.setAttribute("d", ICONS[type.startsWith("document:") ? "document" : kind]);
  icon.setAttribute("transform", "translate(6 5) scale(0.8)");
  icon.classList.add("kirto-icon", `kirto-${kind}`);
  gfx.append(icon);
}

function drawIcons(eventBus: EventBus, renderer: BpmnRenderer): void {
  eventBus.on("render.shape", 1500, ({ element, gfx }: { element: Shape; gfx: SVGElement }) => {
    const type: string | undefined = extensionOf(element.businessObject, "TaskDefinition")?.type;
    if (element.type !== "bpmn:ServiceTask" || !type || type.startsWith("worker:")) return undefined;
    const shape = (
      renderer as unknown as { handlers: Record<string, (parent: SVGElement, element: Shape) => SVGElement> }
    ).handlers["bpmn:Task"]!(gfx, element);
    drawIcon(gfx, type);
    return shape;
  });
}
drawIcons.$inject = ["eventBus", "bpmnRenderer"];

export const iconsModule = { __init__: [drawIcons] };
