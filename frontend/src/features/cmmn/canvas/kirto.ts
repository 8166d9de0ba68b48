/** Kirto's additions to cmmn-js: a palette of its tasks, their icons, and a repair of appending. */
import type { Shape } from "bpmn-js/lib/model/Types";
import type EventBus from "diagram-js/lib/core/EventBus";
import type Rules from "diagram-js/lib/features/rules/Rules";

import { drawIcon, extensionOf } from "../../bpmn";
import type { Moddle, Node } from "../model/moddle";

type Entry = { group: string; className?: string; title?: string; action?: object };
type Kind = { name: string; className: string; type: string; work?: string; discretionary?: boolean };

const KINDS: Record<string, Kind[]> = {
  task: [
    { name: "human task", className: "cmmn-icon-human-blocking-task", type: "cmmn:HumanTask" },
    { name: "agent task", className: "kirto-entry-agent", type: "cmmn:Task", work: "agent:run" },
    { name: "connector task", className: "kirto-entry-connector", type: "cmmn:Task", work: "http:request" },
    { name: "document task", className: "kirto-entry-document", type: "cmmn:Task", work: "document:read" },
    { name: "decision task", className: "cmmn-icon-decision-task", type: "cmmn:DecisionTask" },
    { name: "process task", className: "cmmn-icon-process-task", type: "cmmn:ProcessTask" },
    {
      name: "discretionary task",
      className: "cmmn-icon-task-discretionary",
      type: "cmmn:HumanTask",
      discretionary: true,
    },
  ],
  plan: [
    { name: "stage", className: "cmmn-icon-stage-expanded", type: "cmmn:Stage" },
    { name: "milestone", className: "cmmn-icon-milestone", type: "cmmn:Milestone" },
    { name: "user event", className: "cmmn-icon-user-event-listener", type: "cmmn:UserEventListener" },
    { name: "timer", className: "cmmn-icon-timer-event-listener", type: "cmmn:TimerEventListener" },
  ],
};

type Shapes = Record<
  "createPlanItemShape" | "createDiscretionaryItemShape" | "createCriterionShape",
  (type: string) => Shape
>;
type Create = { start(event: Event, shape: Shape): void };
type Provider = { getPaletteEntries(): Record<string, Entry> };

/** This diagram-js lets a provider add entries but not remove any, so the stock provider's are rewritten. */
function offerItems(provider: Provider, create: Create, shapes: Shapes, nodes: Moddle): void {
  function shapeOf({ type, work, discretionary }: Kind): Shape {
    const shape = discretionary ? shapes.createDiscretionaryItemShape(type) : shapes.createPlanItemShape(type);
    if (work) {
      const definition: Node = shape.businessObject.definitionRef;
      const holder = Object.assign(nodes.create("cmmn:ExtensionElements"), { $parent: definition });
      holder.values = [Object.assign(nodes.create("kirto:TaskDefinition", { type: work }), { $parent: holder })];
      definition.extensionElements = holder;
    }
    return shape;
  }

  function entry(group: string, kind: Kind): [string, Entry] {
    const start = (event: Event) => create.start(event, shapeOf(kind));
    return [
      `create.${kind.name.replace(" ", "-")}`,
      { group, className: kind.className, title: `Create ${kind.name}`, action: { click: start, dragstart: start } },
    ];
  }

  const stock = provider.getPaletteEntries.bind(provider);
  provider.getPaletteEntries = () => {
    const entries = stock();
    const retitled = (id: string, title: string) => [id, { ...entries[id], group: "plan", title }];
    return Object.fromEntries([
      ...Object.entries(entries).filter(([, { group }]) => group === "tools"),
      ...Object.entries(KINDS).flatMap(([group, kinds]) => kinds.map((kind) => entry(group, kind))),
      retitled("create.criterion", "Create criterion"),
      retitled("create.caseFileItem", "Create case file item"),
      retitled("create.casePlanModel", "Create case plan model"),
    ]);
  };
}
offerItems.$inject = ["paletteProvider", "create", "elementFactory", "cmmnFactory"];

type Creation = { context: { shape: Shape; source?: Shape; canExecute?: { connect?: unknown } } };

/** cmmn-js refuses to connect a criterion while it is being attached, so an appended one is connected after. */
function connectAppended(
  eventBus: EventBus,
  rules: Rules,
  modeling: { connect(source: Shape, target: Shape): void },
): void {
  let source: Shape | undefined;
  eventBus.on(
    "create.end",
    1500,
    ({ context }: Creation) => void (source = context.canExecute?.connect ? undefined : context.source),
  );
  eventBus.on("create.cleanup", () => void (source = undefined));
  // Last, by when the criterion has its place in the case, or has been replaced by one of the other kind.
  eventBus.on("commandStack.shape.create.postExecuted", 100, ({ context: { shape } }: Creation) => {
    const from = source;
    source = undefined;
    if (from && rules.allowed("connection.create", { source: from, target: shape })) modeling.connect(from, shape);
  });
}
connectAppended.$inject = ["eventBus", "rules", "modeling"];

type Renderer = { drawShape(parent: SVGElement, element: Shape): SVGElement };

function drawIcons(eventBus: EventBus, renderer: Renderer): void {
  eventBus.on("render.shape", 1500, ({ element, gfx }: { element: Shape; gfx: SVGElement }) => {
    const definition: Node | undefined = element.businessObject?.definitionRef;
    const type: string | undefined = extensionOf(definition, "TaskDefinition")?.type;
    if (definition?.$type !== "cmmn:Task" || !type || type.startsWith("worker:")) return undefined;
    const shape = renderer.drawShape(gfx, element);
    drawIcon(gfx, type);
    return shape;
  });
}
drawIcons.$inject = ["eventBus", "cmmnRenderer"];

export const paletteModule = { __init__: [offerItems, connectAppended] };
export const iconsModule = { __init__: [drawIcons] };
