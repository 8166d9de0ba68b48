/** Changes to the selected element. Each is one command, so the file is written once for it. */
import type BaseViewer from "bpmn-js/lib/BaseViewer";
import type BpmnFactory from "bpmn-js/lib/features/modeling/BpmnFactory";
import type Modeling from "bpmn-js/lib/features/modeling/Modeling";
import type { Element } from "bpmn-js/lib/model/Types";
import type CommandStack from "diagram-js/lib/command/CommandStack";
import type ElementRegistry from "diagram-js/lib/core/ElementRegistry";

import { extensionOf, is, type Node, runsAgent } from "../moddle";
import { referencesModule } from "../references";
import { vendorSetting } from "./vendors";

type Changes = Record<string, unknown>;
export type Field = { value: string; onChange: (value: string) => void };

function registerEdit(commands: CommandStack): void {
  commands.register("kirto.edit", { preExecute: ({ run }: { run?: () => void }) => run?.() } as never);
}
registerEdit.$inject = ["commandStack"];

export const editingModule = { __depends__: [referencesModule], __init__: [registerEdit] };

export class Edit {
  readonly node: Node;

  constructor(
    readonly viewer: BaseViewer,
    readonly element: Element,
  ) {
    this.node = element.businessObject;
  }

  get modeling(): Modeling {
    return this.viewer.get("modeling");
  }

  get definitions(): Node {
    return this.viewer.getDefinitions();
  }

  /** Every element of the diagram. */
  nodes(): Node[] {
    const drawn = this.viewer.get<ElementRegistry>("elementRegistry").filter((each) => each.type !== "label");
    return drawn.map((each) => each.businessObject);
  }

  hasId(id: string): boolean {
    return [...this.nodes(), ...this.definitions.rootElements].some((each: Node) => each.id === id);
  }

  /** The other tasks that people do, as `notBy` names them. */
  otherUserTasks(): { id: string; name?: string }[] {
    return this.nodes().filter((node) => is(node, "UserTask") && node !== this.node);
  }

  /** As `reviews` names them: in a case, the items and not their definitions. */
  agentSteps(): Node[] {
    const nodes = this.nodes();
    const definitions = new Set(nodes.map((node) => node.definitionRef));
    return [...new Set(nodes)].filter((node) => runsAgent(node) && !definitions.has(node));
  }

  /** The same editing, of a node that has no shape of its own, such as a pool's process. */
  on(node: Node): this {
    return Object.assign(Object.create(this) as this, { node });
  }

  together(run: () => void): void {
    this.viewer.get<CommandStack>("commandStack").execute("kirto.edit", { run });
  }

  /** Empty text removes a property. */
  set(node: Node, changes: Changes): void {
    const cleaned = Object.fromEntries(
      Object.entries(changes).map(([name, value]) => [name, value === "" ? undefined : value]),
    );
    this.modeling.updateModdleProperties(this.element, node, cleaned);
  }

  create(type: string, parent: Node, properties: Changes = {}): Node {
    return Object.assign(this.viewer.get<BpmnFactory>("bpmnFactory").create(type, properties), { $parent: parent });
  }

  /** The element's Kirto extension of this type, which is added if need be. Call it within `together`. */
  extension(type: string): Node {
    const found = extensionOf(this.node, type);
    if (found) return found;
    if (!this.node.extensionElements)
      this.set(this.node, { extensionElements: this.create("bpmn:ExtensionElements", this.node) });
    const holder: Node = this.node.extensionElements;
    const added = this.create(`kirto:${type}`, holder);
    this.set(holder, { values: [...holder.get("values"), added] });
    return added;
  }

  removeExtension(type: string): void {
    const holder: Node | undefined = this.node.extensionElements;
    if (holder)
      this.set(holder, { values: holder.get("values").filter((each: Node) => each.$type !== `kirto:${type}`) });
  }

  /** A change to something that the library has no command for, such as another tool's setting. */
  inPlace(change: () => unknown): void {
    this.together(() => void change());
  }

  /** Another tool's setting, if the node has it. It is changed where it stands, so it keeps that tool's meaning. */
  vendorField(node: Node, setting: string): Field | undefined {
    const written = vendorSetting(node, setting);
    if (!written) return undefined;
    const { holder, key } = written;
    const unwritten = key.startsWith("propagateAll") ? "true" : "";
    return { value: String(holder[key] ?? unwritten), onChange: (value) => this.inPlace(() => (holder[key] = value)) };
  }

  field(node: Node, name: string): Field {
    const vendors = !node.get(name) && this.vendorField(node, name);
    if (vendors) return vendors;
    return { value: String(node.get(name) ?? ""), onChange: (value) => this.set(node, { [name]: value }) };
  }

  extensionField(type: string, name: string): Field {
    const vendors = !extensionOf(this.node, type)?.get(name) && this.vendorField(this.node, `${type}.${name}`);
    if (vendors) return vendors;
    return {
      value: extensionOf(this.node, type)?.get(name) ?? "",
      onChange: (value) => this.together(() => this.set(this.extension(type), { [name]: value })),
    };
  }

  /** A property that holds its text in an expression element. */
  expressionField(node: Node, name: string): Field {
    return {
      value: node.get(name)?.body ?? "",
      onChange: (body) => this.set(node, { [name]: body && this.create("bpmn:FormalExpression", node, { body }) }),
    };
  }
}
