/** A record laid out in time, and the case as it stood after any entry. */
import {
  entriesOf,
  type Entry,
  type EntryKind,
  type EntryOf,
  type Input,
  type Link,
  type Pin,
  pinsOf,
  type Reference,
  untag,
} from "../../api/record";
import type { Values } from "../../api/types";

/** An entry, with what earlier entries say of it. */
export type Moment = {
  index: number;
  link: Link;
  input: Input | null;
  entry: Entry;
  /** The model that its element belongs to. */
  model: string;
  /** If it is about a wait or an incident, the entry that opened that. */
  opened?: Entry;
  /** The entries that began its element, and the element around that. */
  node?: EntryOf<"ElementActivated">;
  parent?: EntryOf<"ElementActivated">;
  /** If it is about a task, who held that until now. */
  holder?: string | null;
  /** If it gives an agent the outcome of a plan item, that item's node. */
  answeredBy?: number;
};

export type Standing = {
  variables: Values;
  changed: string[];
  markers: Record<string, string[]>;
  badges: Record<string, string>;
  pins: Pin[];
};

const modelName = ({ kind, key }: Reference) => `${kind}:${key}`;

/** The entries that end a task or a job. */
const ENDS_WORK = new Set<EntryKind>(["TaskCompleted", "JobCompleted", "WorkFailed", "WaitWithdrawn"]);

const isAboutAbandoned = (entry: Entry) =>
  entry.kind === "WriteAbandoned" || entry.kind === "DoubtRaised" || entry.kind === "WriteSettled";

export function momentsOf(links: Link[]): Moment[] {
  const moments: Moment[] = [];
  const models = new Map<number | undefined, string>();
  const openers = new Map<number | undefined, Entry>();
  const nodes = new Map<number | undefined, EntryOf<"ElementActivated">>();
  const holders = new Map<number | undefined, string | null | undefined>();
  // By an agent's node, the plan items that the calls of its latest turn became.
  const planned = new Map<number, Map<number, number>>();
  for (const link of links) {
    for (const entry of entriesOf(link)) {
      if (entry.kind === "CaseStarted") models.set(0, modelName(entry.definition));
      if (entry.kind === "ElementActivated") {
        nodes.set(entry.node, entry);
        models.set(entry.node, entry.called ? modelName(entry.called) : (models.get(entry.parent) ?? ""));
      }
      const about = isAboutAbandoned(entry) ? entry.job : entry.id;
      const opened = about === undefined ? undefined : openers.get(about);
      if (entry.id !== undefined && !opened) openers.set(entry.id, entry);
      const model = models.get(entry.node ?? opened?.node ?? 0) ?? "";
      const node = nodes.get(entry.node ?? opened?.node);
      const [parent, holder] = [nodes.get(node?.parent), holders.get(about)];
      if (entry.kind === "TaskOpened" || entry.kind === "TaskAssigned" || entry.kind === "TaskReaddressed")
        holders.set(entry.id, entry.assignee);
      if (entry.kind === "TurnCompleted") planned.set(entry.node, new Map());
      if (entry.kind === "ItemPlanned" && entry.call)
        planned.get(entry.call.caller)?.set(Number(entry.call.ref.split(".").at(-1)), entry.node);
      const answeredBy = entry.kind === "ToolAnswered" ? planned.get(entry.node)?.get(entry.call) : undefined;
      const index = moments.length;
      moments.push({ index, link, input: link.input, entry, model, opened, node, parent, holder, answeredBy });
    }
  }
  return moments;
}

/** The case after the entry `until`, with the marks of one model's diagram. `since` begins the changes. */
export function standingAt(moments: Moment[], until: number, model: string, since = until): Standing {
  const variables: Values = {};
  const changed = new Set<string>();
  const last = new Map<string, string>();
  const states = new Map<string, string>();
  const active = new Map<number | undefined, string>();
  const waits = new Map<number | undefined, string>();
  const incidents = new Map<number | undefined, string>();
  const runs = new Map<string, number>();
  let pins: Pin[] = [];

  for (const { index, entry, model: own } of moments) {
    if (index > until) break;
    const { kind, element = "" } = entry;
    pins = pinsOf(entry) ?? pins;
    if (kind === "VariablesSet" && entry.node === 0) {
      Object.assign(variables, entry.values);
      if (index >= since) for (const name in entry.values) changed.add(name.replace(/^\$/, ""));
    }
    if (own !== model || ("role" in entry && entry.role === "root")) continue;
    if (kind === "ElementActivated") active.set(entry.node, element);
    else if (kind === "ElementCompleted" || kind === "ElementTerminated") {
      active.delete(entry.node);
      last.set(element, kind === "ElementCompleted" ? "done" : "terminated");
      if (kind === "ElementCompleted" && entry.role !== "body") runs.set(element, (runs.get(element) ?? 0) + 1);
    } else if (kind === "FlowTaken") last.set(element, "done");
    else if (kind === "PlanItemTransitioned") states.set(element, entry.state);
    else if (kind === "IncidentRaised") incidents.set(entry.id, element);
    else if (kind === "DoubtRaised") incidents.set(entry.incident, element);
    else if (kind === "WriteSettled") incidents.delete(entry.incident ?? undefined);
    else if (kind === "IncidentResolved") incidents.delete(entry.id);
    else if (kind === "TaskOpened" || kind === "JobCreated") waits.set(entry.id, element);
    else if (ENDS_WORK.has(kind)) waits.delete(entry.id);
  }

  for (const element of active.values()) last.set(element, "active");
  const markers = Object.fromEntries([...(states.size ? states : last)].map(([element, mark]) => [element, [mark]]));
  for (const element of incidents.values()) markers[element] = ["incident"];

  const waiting = new Map<string, number>();
  for (const element of waits.values()) waiting.set(element, (waiting.get(element) ?? 0) + 1);
  const badges: Record<string, string> = {};
  for (const [element, times] of runs) if (times > 1) badges[element] = `${times}×`;
  for (const [element, open] of waiting) if (open > 1) badges[element] = `${open} open`;
  return { variables: untag(variables) as Values, changed: [...changed], markers, badges, pins };
}
