/** Timers and error handlers beside the selected activity, for those who do not know to drop an event on its edge. */
import type ElementFactory from "bpmn-js/lib/features/modeling/ElementFactory";
import type Modeling from "bpmn-js/lib/features/modeling/Modeling";
import type { Shape } from "bpmn-js/lib/model/Types";
import type ContextPad from "diagram-js/lib/features/context-pad/ContextPad";
import type Selection from "diagram-js/lib/features/selection/Selection";

import { humanize } from "../../ui";
import { is } from "./moddle";

const EVENTS = [
  { name: "timer", title: "Attach a timer", eventDefinitionType: "bpmn:TimerEventDefinition" },
  { name: "error", title: "Attach an error path", eventDefinitionType: "bpmn:ErrorEventDefinition" },
];
const SPACING = 42;

function offerEvents(pad: ContextPad, shapes: ElementFactory, modeling: Modeling, selection: Selection): void {
  function attach(host: Shape, eventDefinitionType: string, name: string) {
    const shape = shapes.createShape({ type: "bpmn:BoundaryEvent", eventDefinitionType });
    // The timeline of a case speaks of an event by its name.
    shape.businessObject.name = name;
    const x = Math.max(host.x, host.x + host.width - 25 - SPACING * host.attachers.length);
    selection.select(modeling.createShape(shape, { x, y: host.y + host.height }, host, { attach: true }));
  }

  pad.registerProvider({
    getContextPadEntries: (host: Shape) =>
      !is(host.businessObject, "Activity") ||
      host.businessObject.triggeredByEvent ||
      host.businessObject.isForCompensation
        ? {}
        : Object.fromEntries(
            EVENTS.map(({ name, title, eventDefinitionType }) => [
              `attach.${name}`,
              {
                group: "attach",
                title,
                className: `bpmn-icon-intermediate-event-catch-${name}`,
                action: { click: () => attach(host, eventDefinitionType, humanize(name)) },
              },
            ]),
          ),
  } as never);
}
offerEvents.$inject = ["contextPad", "elementFactory", "modeling", "selection"];

export const attachModule = { __init__: [offerEvents] };
