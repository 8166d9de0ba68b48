/**
 * Fixes that do better than to change or remove the setting at fault, which `FixButton` offers for any error.
 * They are found by the reader's message.
 * tests/browser/test_mends.py holds each to that message.
 */
import type BpmnReplace from "bpmn-js/lib/features/replace/BpmnReplace";

import type { Node } from "../moddle";
import type { Edit } from "./edit";

type Mend = { label: string; run: (edit: Edit, found: RegExpExecArray) => void };

const unset = (edit: Edit, node: Node, ...names: string[]) =>
  edit.set(node, Object.fromEntries(names.map((name) => [name, ""])));

const rewrite = (edit: Edit) => edit.inPlace(() => undefined);

function removeLooseOnParts(edit: Edit): void {
  const sentry: Node | undefined = edit.element.businessObject.sentryRef;
  const isConnected = (part: Node) => part.sourceRef ?? part.exitCriterionRef;
  if (sentry) edit.set(sentry, { onParts: sentry.get("onParts").filter(isConnected) });
}

function removeListeners(edit: Edit): void {
  const { node, element } = edit;
  edit.inPlace(() => {
    for (const { extensionElements: holder } of [node, node.processRef ?? node, element.businessObject] as Node[])
      holder?.set(
        "values",
        holder.get("values").filter((each: Node) => !/Listeners?$/.test(each.$type)),
      );
  });
}

function respell(edit: Edit, [, wrong, right]: RegExpExecArray): void {
  const { node } = edit;
  const owners: Node[] = [node, node.processRef, node.$parent];
  const holder = owners
    .flatMap((each): Node[] => each?.extensionElements?.values ?? [])
    .find((each) => each.$attrs?.[wrong!]);
  edit.inPlace(() => {
    holder?.set(right!, holder.get(right!) ?? holder.$attrs[wrong!]);
    delete holder?.$attrs[wrong!];
  });
}

const MENDS: [RegExp, Mend][] = [
  [/^a (\w+Quantity) other than 1/, { label: "Set it to 1", run: (edit, [, name]) => unset(edit, edit.node, name!) }],
  [
    /^a complex gateway/,
    {
      label: "Make it inclusive",
      run: ({ viewer, element }) =>
        void viewer.get<BpmnReplace>("bpmnReplace").replaceElement(element, { type: "bpmn:InclusiveGateway" } as never),
    },
  ],
  [
    /^a parallel event-based gateway/,
    { label: "Wait for the first event", run: (edit) => unset(edit, edit.node, "eventGatewayType") },
  ],
  [
    /cannot wait for all of these triggers/,
    { label: "Wait for any of them", run: (edit) => unset(edit, edit.node, "parallelMultiple") },
  ],
  [
    /cannot have the trigger '(\w+)'/,
    {
      label: "Remove that trigger",
      run(edit, [, kind]) {
        const others = (each: Node) => each.$type.toLowerCase() !== `bpmn:${kind}eventdefinition`;
        edit.set(edit.node, { eventDefinitions: edit.node.get("eventDefinitions").filter(others) });
      },
    },
  ],
  [
    /^a multi-instance behavior/,
    {
      label: "Throw no events",
      run: (edit) =>
        unset(edit, edit.node.loopCharacteristics, "behavior", "oneBehaviorEventRef", "noneBehaviorEventRef"),
    },
  ],
  [/^the default flow /, { label: "Have no default flow", run: (edit) => unset(edit, edit.node, "default") }],
  [/^a listener is code/, { label: "Remove the listeners", run: removeListeners }],
  [/no setting '([^']+)'; did you mean '(\w+)'/, { label: "Correct the spelling", run: respell }],
  [
    /^the process is marked as not executable/,
    {
      label: "Mark it as executable",
      run: (edit) => edit.set(edit.node.processRef ?? edit.node, { isExecutable: true }),
    },
  ],
  // The editor did these when it opened the file, so it has only to write it.
  [/^the (message|signal) '.*' is not declared/, { label: "Declare it", run: rewrite }],
  [
    /^the event definition '.*' does not exist|^the case has no role|^there is no applicability rule|is bound to '|^the activity to compensate/,
    { label: "Remove the reference", run: rewrite },
  ],
  [/^there is no element 'kirto:|which lacks the prefix 'kirto:'$/, { label: "Remove it", run: rewrite }],
  [/^the on-part (listens|refers) to '/, { label: "Remove that on-part", run: removeLooseOnParts }],
];

export function mendFor(edit: Edit, message: string): { label: string; run: () => void } | undefined {
  for (const [pattern, { label, run }] of MENDS) {
    const found = pattern.exec(message);
    if (found) return { label, run: () => run(edit, found) };
  }
  return undefined;
}
