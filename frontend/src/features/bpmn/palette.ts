/** Agent, connector, document, user and decision tasks, in the palette and beside the selected element. */
import type BpmnFactory from "bpmn-js/lib/features/modeling/BpmnFactory";
import type ElementFactory from "bpmn-js/lib/features/modeling/ElementFactory";
import type { Shape } from "bpmn-js/lib/model/Types";
import type AutoPlace from "diagram-js/lib/features/auto-place/AutoPlace";
import type ContextPad from "diagram-js/lib/features/context-pad/ContextPad";
import type Create from "diagram-js/lib/features/create/Create";
import type Palette from "diagram-js/lib/features/palette/Palette";

import { is } from "./moddle";

const TASKS = [
  { name: "agent task", className: "kirto-entry-agent", type: "bpmn:ServiceTask", work: "agent:run" },
  { name: "connector task", className: "kirto-entry-connector", type: "bpmn:ServiceTask", work: "http:request" },
  { name: "document task", className: "kirto-entry-document", type: "bpmn:ServiceTask", work: "document:read" },
  { name: "user task", className: "bpmn-icon-user-task", type: "bpmn:UserTask" },
  { name: "decision task", className: "bpmn-icon-business-rule-task", type: "bpmn:BusinessRuleTask" },
];

function offerTasks(
  palette: Palette,
  pad: ContextPad,
  create: Create,
  autoPlace: AutoPlace,
  shapes: ElementFactory,
  nodes: BpmnFactory,
): void {
  function shapeOf({ type, work }: (typeof TASKS)[number]): Shape {
    const businessObject = nodes.create(type);
    if (work) {
      const definition = nodes.create("kirto:TaskDefinition", { type: work });
      const holder = nodes.create("bpmn:ExtensionElements", { values: [definition] });
      definition.$parent = holder;
      holder.$parent = businessObject;
      businessObject.extensionElements = holder;
    }
    return shapes.createShape({ type, businessObject });
  }

  const entries = (verb: string, group: string, action: (task: (typeof TASKS)[number]) => object) =>
    Object.fromEntries(
      TASKS.map((task) => [
        `${verb.toLowerCase()}.${task.name.replace(" ", "-")}`,
        { group, className: task.className, title: `${verb} ${task.name}`, action: action(task) },
      ]),
    );

  palette.registerProvider({
    getPaletteEntries: () =>
      entries("Create", "activity", (task) => {
        const start = (event: Event) => create.start(event, shapeOf(task));
        return { click: start, dragstart: start };
      }),
  } as never);
  pad.registerProvider({
    getContextPadEntries: (source: Shape) =>
      source.type === "label" ||
      !is(source.businessObject, "FlowNode") ||
      is(source.businessObject, "EndEvent", "EventBasedGateway") ||
      source.businessObject.triggeredByEvent
        ? {}
        : entries("Append", "model", (task) => ({
            click: () => autoPlace.append(source, shapeOf(task)),
            dragstart: (event: Event) => create.start(event, shapeOf(task), { source }),
          })),
  } as never);
}
offerTasks.$inject = ["palette", "contextPad", "create", "autoPlace", "elementFactory", "bpmnFactory"];

export const paletteModule = { __init__: [offerTasks] };
