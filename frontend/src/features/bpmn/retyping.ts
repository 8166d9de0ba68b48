/** An element that is given another type leaves behind what it did as the old one. Undo brings both back. */
import type { Shape } from "bpmn-js/lib/model/Types";
import type EventBus from "diagram-js/lib/core/EventBus";

import { is, type Node } from "./moddle";

/** Kirto's and other engines' extensions that say what an element does. */
const WORK = /:(taskDefinition|taskHeaders|calledDecision|calledElement|script|connector|field)$/i;
const PEOPLE = /:(userTask|assignmentDefinition|formDefinition|taskSchedule|priorityDefinition)$/i;

const typeOf = (node: Node) => [node, ...(node.eventDefinitions ?? [])].map((each: Node) => each.$type).join();

function dropOldWork(events: EventBus): void {
  type Replacing = { context: { oldShape: Shape; newData: { businessObject?: Node } } };
  events.on("commandStack.shape.replace.preExecute", ({ context: { oldShape, newData } }: Replacing) => {
    const [old, next]: (Node | undefined)[] = [oldShape.businessObject, newData.businessObject];
    if (!old || !next?.extensionElements || typeOf(old) === typeOf(next)) return;
    // A plain task with a job is only being given the type that it lacked.
    if (old.$type === "bpmn:Task" && is(next, "ServiceTask", "SendTask")) return;
    const stale = (each: Node) => WORK.test(each.$type) || (is(old, "UserTask") && PEOPLE.test(each.$type));
    next.extensionElements.values = next.extensionElements.get("values").filter((each: Node) => !stale(each));
  });
}
dropOldWork.$inject = ["eventBus"];

export const retypingModule = { __init__: [dropOldWork] };
