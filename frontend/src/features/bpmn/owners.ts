/** A problem may name a part that is not drawn, such as a task's definition or a sentry. It is shown on what is. */
import type ElementRegistry from "diagram-js/lib/core/ElementRegistry";

import type { Node } from "./moddle";

/** By the id of each part of the file, the id of the shape or connection whose panel has it. */
export function ownersIn(registry: ElementRegistry): Map<string, string> {
  const drawn = new Map<Node, string>();
  const owners = new Map<string, string>();
  for (const { id, businessObject: node } of registry.filter((each) => each.type !== "label")) {
    const ofCase = node?.$parent?.casePlanModel === node ? node?.$parent : undefined;
    for (const each of [node, node?.cmmnElementRef, node?.definitionRef, node?.sentryRef, node?.processRef, ofCase])
      if (each && !drawn.has(each)) drawn.set(each, id);
  }
  // What an element only refers to is not among its enumerable properties.
  function claim(node: Node, owner: string): void {
    if (node.id) owners.set(node.id, owner);
    for (const child of Object.values(node).flat() as (Node | undefined)[])
      if (child?.$parent === node && !drawn.has(child)) claim(child, owner);
  }
  drawn.forEach((owner, node) => claim(node, owner));
  return owners;
}
