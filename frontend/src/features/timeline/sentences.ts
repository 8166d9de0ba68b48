/** The timeline's plain sentences. Every kind of entry has a wording here, or `null` if it has no row. */
import { isObject, readable } from "../../api/json";
import { type Entry, type EntryKind, type EntryOf, untag } from "../../api/record";
import { humanize, plural } from "../../ui/format";
import type { Element } from "./elements";
import type { Moment } from "./history";

export type Tone = "case" | "person" | "agent" | "tool" | "decision" | "path" | "time" | "data" | "trouble";
export type Sentence = { tone: Tone; text: string };
export type Row = Moment & Sentence;
export type Lookup = (model: string, id: string) => Element | undefined;

type Context = Moment & { name: string; type: string; by: string; nameOf: (id: string) => string; lookup: Lookup };
type Wording<Kind extends EntryKind> = (entry: EntryOf<Kind>, context: Context) => [Tone, string] | false;

const when = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

function brief(recorded: unknown): string {
  const value = untag(recorded);
  if (isObject(value))
    return Object.entries(value)
      .map(([name, inner]) => `${name} ${brief(inner)}`)
      .join(", ");
  if (Array.isArray(value)) return plural(value.length, "item");
  const text = String(value ?? "nothing");
  return text.length > 80 ? `${text.slice(0, 80)}…` : text;
}

const AUDIENCES = { anyone: "someone", operators: "an operator", nobody: "someone to be named" };

function people(task: EntryOf<"TaskOpened"> | EntryOf<"TaskReaddressed">): string {
  const { assignee, candidate_users = [], candidate_groups = [], not_by_people = [], audience = "anyone" } = task;
  const named = assignee || [...candidate_users, ...candidate_groups].join(" or ") || AUDIENCES[audience];
  return not_by_people.length ? `${named}, but not ${not_by_people.join(" or ")}` : named;
}

function verdict({ input }: Context): string {
  const yes = input?.kind === "CompleteTask" ? input.variables?.approved : undefined;
  return yes === true ? "approved" : yes === false ? "rejected" : "completed";
}

/** The values that a task's yes is an approval of. */
function approved(task: number, { link }: Context): string {
  const given = link.entries.find((each) => each.kind === "ApprovalGiven" && each.task === task);
  return given?.kind === "ApprovalGiven" ? `${given.signature ? " with a passkey" : ""}: ${brief(given.values)}` : "";
}

function answered({ by, name }: Context, happened: boolean): [Tone, string] {
  const what = `the request of ${name} ${happened ? "took" : "did not take"} effect`;
  return by === "(lookup)" ? ["tool", `The lookup found that ${what}`] : ["person", `${by} said that ${what}`];
}

function toolName({ name }: { name: string }): string {
  return name.split("__").at(-1)!;
}

/** A typed answer is JSON, which reads better as its fields. */
function said(text: string): string {
  return brief(brief(readable(text)));
}

/** A condition without the marker of its spelling. */
function condition({ expression }: EntryOf<"ConditionEvaluated" | "TaskSkipped">): string {
  return expression.replace(/^\s*=\s*|^\s*\$\{(.*)\}\s*$/s, "$1");
}

const isAgents = (wait: Entry | undefined) => !!wait && "then" in wait && wait.then.startsWith("agent.");
const isPlain = ({ role }: { role?: string }) => !role || role === "instance";

const PLAN_ITEM: Record<string, string> = {
  enable: "can be started",
  start: "started",
  manualStart: "was started",
  disable: "was disabled",
  reenable: "was enabled again",
  suspend: "was suspended",
  resume: "was resumed",
  complete: "completed",
  occur: "occurred",
  exit: "was ended by its exit criterion",
  terminate: "was terminated",
  fault: "failed",
};

const KEPT_WHEN_ERASED = /^(Case|Task|Job|Agent|Incident|Decision|Timer)/;

const WORDINGS: { [Kind in EntryKind]: Wording<Kind> | null } = {
  CaseStarted: (e, c) => [
    "case",
    `${c.by ? `${c.by} started the case` : "The case began"} on version ${e.pins[0]?.version}`,
  ],
  CaseEnded: (e, c) => [
    "case",
    e.status === "cancelled"
      ? `${c.by} cancelled the case`
      : // A plan's process completes however the plan went, and the row before says how.
        `The case ${e.status !== "completed" ? "was terminated" : c.model === "process:mplp-plan" ? "ended" : "completed"}`,
  ],
  CaseMigrated: (e, c) =>
    c.input?.kind === "TakeLatest"
      ? ["person", `${c.by} gave the case the latest connection or agent`]
      : c.by
        ? ["person", `${c.by} moved the case to version ${e.pins[0]?.version}`]
        : ["case", "The plan was compiled to a process and pinned"],
  SemanticsAdopted: (e, c) =>
    c.input?.kind === "MigrateCase" && ["case", `The case now runs on the engine's semantics ${e.semantics}`],
  CaseRequested: (e, c) => ["case", `${c.name}: started a separate case of ${e.definition.key}`],
  BodiesErased: (_, c) => ["case", `${c.by} erased the case's data`],
  Outlined: (e) => KEPT_WHEN_ERASED.test(e.was) && ["path", `${humanize(e.was)}${e.element ? `: ${e.element}` : ""}`],
  ScopeSuspended: (e, c) => e.node === 0 && ["person", `${c.by} suspended the case`],
  ScopeResumed: (e, c) => e.node === 0 && ["person", `${c.by} resumed the case`],
  VariablesSet: (e, c) => c.input?.kind === "SetVariables" && ["data", `${c.by} set ${brief(e.values)}`],
  TaskSkipped: (e, c) => ["decision", `${c.name} was skipped, because ${condition(e)} holds`],
  WorkSkipped: (_, c) => ["person", `${c.by} skipped ${c.name}`],
  TokenMoved: (e, c) => ["person", `${c.by} moved the case from ${c.name} to ${c.nameOf(e.to)}`],

  ElementActivated: (e, c) => !!e.called && ["path", `Called ${c.name}`],
  ElementCompleted: (e, c) =>
    c.model.startsWith("process:") &&
    isPlain(e) &&
    /^(endEvent|task|manualTask|subProcess|transaction|callActivity)$/.test(c.type) && [
      "path",
      c.type === "endEvent" ? `Reached ${c.name}` : `${c.name} completed`,
    ],
  ElementTerminated: (e, c) =>
    c.model.startsWith("process:") &&
    isPlain(e) &&
    !/Event$|Gateway$/.test(c.type) && ["path", `${c.name} was interrupted`],
  ConditionEvaluated: (e, c) => {
    const flow = c.lookup(c.model, e.element);
    if (flow?.target)
      return [
        "decision",
        e.result ? `${condition(e)} holds: on to ${c.nameOf(flow.target)}` : `${condition(e)} does not hold`,
      ];
    return !!e.result && ["decision", `${c.name}: ${condition(e)} holds`];
  },
  DecisionEvaluated: (e) => {
    const rules = e.matched;
    const matched = !rules
      ? ""
      : rules.length
        ? `${rules.length > 1 ? "rules" : "rule"} ${rules.join(", ")} matched, `
        : "no rule matched, ";
    return ["decision", `${e.name}: ${matched}${isObject(e.output) ? "" : "result "}${brief(e.output)}`];
  },
  LoopStarted: (e, c) => ["path", `${c.name} runs ${plural(e.total, "time")}`],
  ErrorThrown: (e, c) => ["trouble", `${c.name} raised ${e.code}, which ${c.nameOf(e.caught_by)} caught`],
  EscalationThrown: (e, c) => ["path", `${c.name} escalated ${e.code}`],
  CompensationStarted: (_, c) => ["path", `${c.name}: finished work is undone`],

  TaskOpened: (e, c) => [
    "person",
    e.purpose === "reapproval"
      ? `${c.input?.kind === "AskAgain" ? `${c.by} asked again: ` : ""}${e.name} waits again for ${people(e)}`
      : e.purpose === "question" && isObject(e.details)
        ? `The agent asks ${people(e)}: ${brief(String(e.details.question))}`
        : `${e.name} waits for ${people(e)}`,
  ],
  ApprovalLapsed: (e) => [
    "trouble",
    `${e.by ? `${e.by}'s` : "An"} approval lapsed: ${e.rejected ? "there was a later no to" : "there was a change to"} ${e.names.join(", ")}`,
  ],
  TaskReaddressed: (e, c) => ["person", `${c.name} now waits for ${people(e)}`],
  TaskPassed: (e, c) => ["person", `${e.by} goes past “${c.name}”, which counts as having done it`],
  TaskCompleted: (e, c) => {
    const name = c.opened?.kind === "TaskOpened" ? c.opened.name : c.name;
    const who = `${c.by || "Someone"}${e.on_behalf_of ? ` for ${e.on_behalf_of}` : ""}`;
    if (c.opened?.kind === "TaskOpened" && c.opened.purpose === "question" && c.input?.kind === "CompleteTask")
      return ["person", `${who} answered the agent: ${brief(String(c.input.variables?.answer))}`];
    return ["person", `${who} ${verdict(c)} “${name}”${approved(e.id, c)}`];
  },
  TaskAssigned: (e, c) => [
    "person",
    !e.assignee
      ? e.by
        ? `${c.by} released ${c.name}`
        : `${c.name} was released, as its holder could no longer do it`
      : e.assignee === e.by
        ? `${c.by} claimed ${c.name}`
        : `${c.by} gave ${c.name} to ${e.assignee}`,
  ],
  TaskCommented: (e, c) => ["person", `${c.by} commented: ${brief(e.text)}`],
  FileAttached: (e, c) => ["person", `${c.by} attached ${e.name}`],

  JobCreated: (e, c) => {
    if (e.type === "offer:call") return ["tool", `${c.name}: handed to that workspace`];
    const target = e.inputs?.connection;
    return (
      !isAgents(e) && ["tool", `${c.name}: ${target ? `a call to ${String(target)} is queued` : `${e.type} requested`}`]
    );
  },
  JobCompleted: (_, c) => {
    // Only an answer to "did it happen?" gives a reason.
    if (c.input?.why) return answered(c, true);
    if (c.input?.kind === "CompleteJob" && c.input.notes?.same_as !== undefined)
      return ["tool", `${c.name} was not sent again: it takes the result of the same earlier request`];
    return !isAgents(c.opened) && ["tool", `${c.name} succeeded`];
  },
  JobRetried: (_, c) => {
    const [tone, text] = answered(c, false);
    return [tone, `${text}, so it is sent`];
  },
  WriteAbandoned: (_, c) =>
    c.link.entries.length === 1 && ["trouble", `${c.name} ended while its request was under way`],
  DoubtRaised: (_, c) => ["trouble", `${c.name} has ended, and whether its request took effect is not known`],
  WriteSettled: (e, c) =>
    e.by
      ? answered(c, e.happened)
      : e.happened
        ? ["trouble", `The request of ${c.name} took effect, though the step had ended`]
        : ["tool", `The request of ${c.name} did not take effect: ${brief(e.message)}`],
  WorkFailed: (e, c) =>
    e.code === "DID_NOT_HAPPEN" && c.input?.why
      ? answered(c, false)
      : !isAgents(c.opened) && ["trouble", `${c.name} failed with ${e.code}`],
  TimerSet: (e, c) =>
    !isAgents(e) &&
    Date.parse(e.due) > Date.parse(c.link.time) && [
      "time",
      `The timer “${c.name}” is set for ${when.format(new Date(e.due))}`,
    ],
  TimerFired: (_, c) =>
    (isAgents(c.opened) || /Event|Listener/.test(c.type)) && ["time", `${c.name}: the time ran out`],
  SubscriptionOpened: (e, c) => ["time", `${c.name} waits for the ${e.event} ${e.name}`],
  EventReceived: (e, c) => ["time", `${c.name} received ${e.name}`],
  SignalThrown: (e, c) => ["path", `${c.name} sent the signal ${e.name}`],
  MessageThrown: (e, c) => ["path", `${c.name} sent the message ${e.name}`],
  IncidentRaised: (e, c) => ["trouble", `${c.name}: ${e.message || e.code}`],
  // What becomes of the question "did it happen?" is told by the entries of its job.
  IncidentResolved: (_, c) =>
    !(c.opened?.kind === "IncidentRaised" && c.opened.job != null) && [
      "person",
      c.input?.kind === "RetryIncident"
        ? `${c.by} retried ${c.name}`
        : c.input?.kind === "ReportEligibility"
          ? `${c.name} has someone who can do it now`
          : `The incident at ${c.name} is resolved`,
    ],

  AgentStarted: (e, c) => ["agent", `${c.name}: the agent ${e.agent} began`],
  TurnCompleted: (e) => [
    "agent",
    e.calls.length ? `The agent asked for ${e.calls.map(toolName).join(", ")}` : `The agent answered: ${said(e.text)}`,
  ],
  ToolAnswered: (e) =>
    e.error ? ["trouble", `${toolName(e)} gave ${e.error}`] : !e.notes?.by && ["tool", `${toolName(e)} answered`],
  ModelSwitched: (e) =>
    e.code
      ? ["trouble", `${e.previous} failed with ${e.code}, so the agent asks ${e.model}`]
      : ["agent", `The agent asks ${e.model} again`],
  ResultsShortened: (e) => [
    "trouble",
    `The conversation did not fit the model, so the agent shortened ${plural(e.positions.length, "old result")}`,
  ],
  ReplyRefused: (e) => ["trouble", `The agent's reply was not accepted: ${brief(e.reason)}`],
  AgentEnded: (e, c) =>
    e.code
      ? ["trouble", `${c.name} ended with ${e.code}`]
      : [
          "agent",
          `${c.name} finished in ${plural(e.turns, "turn")}, ${plural(e.input_tokens + e.output_tokens, "token")}`,
        ],

  PlanItemTransitioned: (e, c) => {
    const did = PLAN_ITEM[e.transition];
    // A task says for itself that it has begun or is done.
    const told = /Task$/.test(c.type) && /^(start|complete)$/.test(e.transition);
    return !!did && !told && [e.by ? "person" : "path", `${c.name} ${did}${e.by ? ` by ${e.by}` : ""}`];
  },
  ItemPlanned: (e, c) => [e.call ? "agent" : "person", `${e.call ? "The agent " : ""}${e.planner} planned ${c.name}`],
  CaseFileItemTransitioned: (e, c) =>
    !e.element.startsWith("$") && ["data", `Case file: ${humanize(e.transition).toLowerCase()} ${c.name}`],

  // The diagram shows these, or the agent's conversation does.
  FlowTaken: null,
  TurnRequested: null,
  ToolsDiscovered: null,
  ToolRequested: null,

  // Another entry of the same step says what these mean.
  ApprovalGiven: null,
  SetByHand: null,
  ToolReviewed: null,
  TurnReviewed: null,
  WaitWithdrawn: null,
  TaskFormChanged: null,
  TaskRenamed: (e) => ["person", `The open task is now called ${e.name}`],
  ScopeInterrupted: null,
  CriterionSatisfied: null,
  DetachedWorkEnded: null,

  // The engine's bookkeeping.
  ActionHeld: null,
  ApprovalMoved: null,
  ItemTaken: null,
  TokenArrived: null,
  TokensJoined: null,
  ConditionAwaited: null,
  InstanceStarted: null,
  InstanceFinished: null,
  OffersOpened: null,
  OfferSpent: null,
  OffersClosed: null,
  CompensationRecorded: null,
  CompensationAssigned: null,
  CompensationFinished: null,
  PlanItemRequired: null,
  PlannerReleased: null,
  OnPartOccurred: null,
  TimerCycleSet: null,

  // Bases of other kinds, which no record holds.
  NodeRemoved: null,
  Wait: null,
  WaitClosed: null,
};

/** A record that a later release wrote may hold a kind that is not in the table. It has no row. */
function spoken<Kind extends EntryKind>(kind: Kind, entry: EntryOf<Kind>, context: Context) {
  return WORDINGS[kind]?.(entry, context);
}

export function rowsOf(moments: Moment[], lookup: Lookup): Row[] {
  const rows: Row[] = [];
  for (const moment of moments) {
    const { entry, model } = moment;
    if (!WORDINGS[entry.kind]) continue;
    const { element = "" } = entry;
    const nameOf = (id: string) => lookup(model, id)?.name || humanize(id);
    const type = lookup(model, element)?.type ?? "";
    const by = moment.input?.by ?? "";
    const sentence = spoken(entry.kind, entry, { ...moment, name: nameOf(element), type, by, nameOf, lookup });
    if (sentence) rows.push({ ...moment, tone: sentence[0], text: sentence[1] });
  }
  return rows;
}
