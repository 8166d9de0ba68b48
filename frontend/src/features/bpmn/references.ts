/** Keeps the references to an element true when it is deleted, replaced or given another id. */
import { notifications } from "@mantine/notifications";
import type ElementRegistry from "diagram-js/lib/core/ElementRegistry";
import type EventBus from "diagram-js/lib/core/EventBus";

import { extensionOf, type Node, runsAgent } from "./moddle";
import { readNotBy, writeNotBy } from "./panel/notBy";

const nameOf = (node: Node) => `“${node.name || node.definitionRef?.name || node.id}”`;
const tell = (message: string) => notifications.show({ color: "yellow", message });

/** In a case, a plain task with no work is a person's too. */
function isForPeople(node: Node): boolean {
  const own: Node = node.definitionRef ?? node;
  return /:(User|Human)Task$/.test(own.$type) || (own.$type === "cmmn:Task" && !extensionOf(own, "TaskDefinition"));
}

/** The changes are no commands, since undo goes back to the whole file as it was. */
function keepReferences(eventBus: EventBus, registry: ElementRegistry): void {
  const drawn = (): Node[] => registry.filter((each) => each.type !== "label").map((each) => each.businessObject);
  const idsOf = (wanted: (node: Node) => boolean) =>
    new Map(
      drawn()
        .filter(wanted)
        .flatMap((node): Node[] => [node, node.definitionRef ?? node])
        .map((node) => [node, node.id]),
    );
  let [known, agents] = [new Map<Node, string>(), new Map<Node, string>()];

  function mendNotBy(): void {
    const [before, now] = [known, idsOf(isForPeople)];
    known = now;
    const ids = new Set(now.values());
    const added = [...now.keys()].filter((node) => !before.has(node));
    for (const [task, id] of [...before].filter(([, id]) => !ids.has(id))) {
      // A task that came in the same step is what this one was changed into.
      const next = now.get(task) ?? added.find((each) => !!each.definitionRef === !!task.definitionRef)?.id;
      for (const node of drawn()) {
        const settings = extensionOf(node.definitionRef ?? node, "UserTask");
        const { ticked, rest } = readNotBy(settings?.notBy ?? "", [id]);
        if (!settings || !ticked.length) continue;
        settings.set("notBy", writeNotBy(next ? [next] : [], rest) || undefined);
        if (!next) tell(`${nameOf(node)} no longer bars whoever did ${nameOf(task)}.`);
      }
    }
  }

  /** A step that is gone stays named, so that the checker marks the task and none of its settings is lost. */
  function mendReviews(): void {
    const before = agents;
    agents = idsOf(runsAgent);
    const renamed = new Map([...before].map(([step, id]) => [id, agents.get(step) ?? id]));
    for (const settings of new Set(drawn().map((node) => extensionOf(node.definitionRef ?? node, "UserTask"))))
      if (renamed.has(settings?.reviews)) settings!.set("reviews", renamed.get(settings!.reviews));
  }

  function mendOthers(): void {
    const nodes = drawn();
    const isGone = (node?: Node) => !!node && !node.$parent && !nodes.includes(node);
    for (const node of nodes) {
      for (const definition of (node.eventDefinitions ?? []) as Node[]) {
        if (!isGone(definition.activityRef)) continue;
        const replacement = nodes.find((each) => each.id === definition.activityRef.id);
        definition.set("activityRef", replacement);
        if (!replacement) tell(`${nameOf(node)} now undoes everything in its scope.`);
      }
      if (isGone(node.definitionRef?.timerStart?.sourceRef)) {
        node.definitionRef.set("timerStart", undefined);
        tell(`${nameOf(node)} now counts from the start of its stage.`);
      }
      if (node.targetRefs?.some(isGone)) node.targetRefs = node.targetRefs.filter((each: Node) => !isGone(each));
    }
  }

  eventBus.on("import.done", () => void ([known, agents] = [idsOf(isForPeople), idsOf(runsAgent)]));
  // Before the editor writes the file.
  eventBus.on("commandStack.changed", 2000, () => {
    mendNotBy();
    mendReviews();
    mendOthers();
  });
}
keepReferences.$inject = ["eventBus", "elementRegistry"];

export const referencesModule = { __init__: [keepReferences] };
