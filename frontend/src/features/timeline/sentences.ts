/** The timeline's plain sentences. Every kind of entry has a wording here, or `null` if it has none. */
import { isFile, withoutCitations } from "../../api/files";
import { isNumber, isObject, readable } from "../../api/json";
import { type Entry, type EntryKind, type EntryOf, type Input, untag } from "../../api/record";
import { fileName, humanize, inboundSender, plural } from "../../ui/format";
import { LOCALE } from "../../ui/locale";
import { anyNumber } from "../../ui/numbers";
import type { Element } from "./elements";
import type { Moment } from "./history";
import { whyAsked, whyPassed } from "./reviews";

export type Tone = "case" | "person" | "agent" | "tool" | "decision" | "path" | "time" | "data" | "trouble";
type Sentence = [Tone, string];
/** A sentence at its entry. */
export type Line = Moment & {
  tone: Tone;
  text: string;
  /** It names the author of its step. */
  named: boolean;
  endedWithParent: boolean;
  /** The last entry that it stands for: the bookkeeping that follows it, such as the variables it set, is its own. */
  until: number;
};
export type Lookup = (model: string, id: string) => Element | undefined;

type Context = Moment & { name: string; type: string; by: string; nameOf: (id: string) => string; lookup: Lookup };
type Wording<Kind extends EntryKind> = (entry: EntryOf<Kind>, context: Context) => Sentence | false;

const when = new Intl.DateTimeFormat(LOCALE, { dateStyle: "medium", timeStyle: "short" });

function brief(recorded: unknown): string {
  const value = untag(recorded);
  if (isFile(value)) return brief(fileName(value));
  if (isObject(value))
    return Object.entries(value)
      .map(([name, inner]) => `${name} ${brief(inner)}`)
      .join(", ");
  if (Array.isArray(value)) return plural(value.length, "item");
  const text = isNumber(value) ? anyNumber(value) : String(value ?? "nothing");
  return text.length > 80 ? `${text.slice(0, 80)}…` : text;
}

const AUDIENCES = {
  anyone: "someone",
  operators: "an operator",
  nobody: "someone to be named",
  outsider: "an outsider",
};

function people(task: EntryOf<"TaskOpened"> | EntryOf<"TaskReaddressed">): string {
  const { assignee, candidate_users = [], candidate_groups = [], not_by_people = [], audience = "anyone" } = task;
  const named = assignee || [...candidate_users, ...candidate_groups].join(" or ") || AUDIENCES[audience];
  return not_by_people.length ? `${named}, but not ${not_by_people.join(" or ")}` : named;
}

const watchesTask = ({ then }: EntryOf<"TimerSet">) => then === "work.remind" || then === "work.escalate";

function verdict({ input }: Context): string {
  const yes = input?.kind === "CompleteTask" ? input.variables?.approved : undefined;
  return yes === true ? "approved" : yes === false ? "rejected" : "completed";
}

/** The values that a task's yes is an approval of. */
function approved(task: number, { link }: Context): string {
  const given = link.entries.find((each) => each.kind === "ApprovalGiven" && each.task === task);
  return given?.kind === "ApprovalGiven" ? `${given.signature ? " with a passkey" : ""}: ${brief(given.values)}` : "";
}

function answered({ by, name }: Context, happened: boolean): Sentence {
  const what = `the request of ${name} ${happened ? "took" : "did not take"} effect`;
  return by === "(lookup)" ? ["tool", `The lookup found that ${what}`] : ["person", `${by} said that ${what}`];
}

/** An outcome that came from an outside worker or a person is theirs, and no service's own. */
const reported = ({ by }: Context) => (by ? `, as reported by ${by}` : "");

function toolName({ name }: { name: string }): string {
  return name.split("__").at(-1)!;
}

/** A typed answer is JSON, which reads better as its fields. */
function said(text: string): string {
  return brief(brief(withoutCitations(readable(text))));
}

/** A condition without the marker of its spelling. */
function condition({ expression }: EntryOf<"ConditionEvaluated" | "TaskSkipped">): string {
  return expression.replace(/^\s*=\s*|^\s*\$\{(.*)\}\s*$/s, "$1");
}

export const isAgents = (wait: Entry | undefined) => !!wait && "then" in wait && wait.then.startsWith("agent.");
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
  reactivate: "was reactivated",
  exit: "was ended",
  parentTerminate: "was ended",
  terminate: "was terminated",
  fault: "failed",
};

/** Whether a plan item ends only because the stage or the case around it does. */
function endedWithParent({ entry, link, parent }: Moment): boolean {
  if (entry.kind !== "PlanItemTransitioned" || entry.state !== "terminated" || entry.criterion || entry.by)
    return false;
  return link.entries.some(
    ({ kind, node }) => node === parent?.node && (kind === "ElementCompleted" || kind === "ElementTerminated"),
  );
}

function transitioned(e: EntryOf<"PlanItemTransitioned">, c: Context): string | undefined {
  if (e.criterion) return `was ${e.state === "completed" ? "completed" : "ended"} by its exit criterion`;
  if (c.parent && endedWithParent(c))
    return `ended with ${c.parent.role === "root" ? "its case" : c.nameOf(c.parent.element)}`;
  const released = c.link.entries.some(({ kind, node }) => kind === "PlannerReleased" && node === e.node);
  if (e.transition === "exit" && !e.by && released) return "was withdrawn, as the agent that planned it had ended";
  if (e.by && e.transition === "occur") return "was raised";
  return e.by && e.transition === "complete" ? "was completed" : PLAN_ITEM[e.transition];
}

function assigned({ assignee }: EntryOf<"TaskAssigned">, { by, name, holder }: Context): string {
  const from = holder && holder !== by && holder !== assignee ? holder : undefined;
  if (!assignee && !by) return `${name} was released, as its holder could no longer do it`;
  if (assignee === by) return from ? `${by} took ${name} over from ${from}` : `${by} claimed ${name}`;
  return `${by} ${assignee ? `gave ${name} to ${assignee}` : `released ${name}`}${from ? `, which ${from} held` : ""}`;
}

const FILE_CHANGES = { create: "added", update: "changed", replace: "replaced", delete: "deleted" };

/** What was done to a case's data is told from the input, since the entries also hold what the model then set. */
function deed(input: Input, { by, nameOf }: Context): Sentence | false {
  const who = by || "Someone";
  if (input.kind === "SetVariables") return ["data", `${who} set ${brief(input.variables)}`];
  if (input.kind !== "ChangeCaseFile") return false;
  const value = input.operation === "delete" ? "" : `: ${brief(input.value)}`;
  return ["data", `${who} ${FILE_CHANGES[input.operation]} ${nameOf(input.item)} in the case file${value}`];
}

const KEPT_WHEN_ERASED = /^(Case|Task|Job|Agent|Incident|Decision|Timer)/;

const WORDINGS: { [Kind in EntryKind]: Wording<Kind> | null } = {
  CaseStarted: (e, c) => [
    "case",
    `${c.by ? `${inboundSender(c.by)?.replace("t", "T") ?? c.by} started the case` : "The case began"} on version ${e.pins[0]?.version}`,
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
        : `${e.name} waits for ${people(e)}${e.due ? `, due by ${when.format(new Date(e.due))}` : ""}`,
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
    if (c.input?.kind === "CompleteTask" && c.input.link) {
      const made = e.on_behalf_of ? `, which ${e.on_behalf_of} had made` : "";
      return ["person", `${c.by} completed “${name}” through link ${c.input.link}${made}`];
    }
    return ["person", `${who} ${verdict(c)} “${name}”${approved(e.id, c)}`];
  },
  TaskReminded: (_, c) => ["time", `${c.name} is still open, so its people are reminded`],
  TaskEscalated: ({ users = [], groups = [], shared }, c) => [
    "time",
    `${c.name} is escalated to ${[...users, ...groups].join(" and ") || "the operators"}${shared ? ", who may now do it too" : ""}`,
  ],
  CaseDueSet: (e) => ["time", `The case is due by ${when.format(new Date(e.due))}`],
  TaskLinkIssued: (e, c) => {
    const link = `${e.number} to “${c.name}”, which works until ${when.format(new Date(e.expires))}`;
    return ["person", e.mail ? `${c.nameOf(e.mail)} carries link ${link}` : `${c.by || "Someone"} made link ${link}`];
  },
  TaskLinkWithdrawn: (e) => ["person", `Link ${e.number} no longer works`],
  TaskAssigned: (e, c) => ["person", assigned(e, c)],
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
    return !isAgents(c.opened) && ["tool", `${c.name} succeeded${reported(c)}`];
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
      : !isAgents(c.opened) && ["trouble", `${c.name} failed with ${e.code}${reported(c)}`],
  TimerSet: (e, c) =>
    !isAgents(e) &&
    !watchesTask(e) &&
    Date.parse(e.due) > Date.parse(c.link.time) && [
      "time",
      `The timer “${c.name}” is set for ${when.format(new Date(e.due))}`,
    ],
  TimerFired: (_, c) =>
    (isAgents(c.opened) || /Event|Listener/.test(c.type)) && ["time", `${c.name}: the time ran out`],
  SubscriptionOpened: (e, c) => ["time", `${c.name} waits for the ${e.event} ${e.name}`],
  EventReceived: (e, c) => {
    const sent =
      c.by && (c.input?.kind === "DeliverMessage" || (c.input?.kind === "DeliverSignal" && c.input.name === e.name));
    return ["time", `${c.name} received ${e.name}${sent ? `, sent by ${inboundSender(c.by) ?? c.by}` : ""}`];
  },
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
  ToolAnswered: (e, c) =>
    e.error
      ? ["trouble", `${c.name}: the agent's call to ${toolName(e)} gave ${e.error}`]
      : !e.notes?.by && ["tool", `${c.name}: the agent called ${toolName(e)}`],
  ModelSwitched: (e) =>
    e.code
      ? ["trouble", `${e.previous} failed with ${e.code}, so the agent asks ${e.model}`]
      : ["agent", `The agent asks ${e.model} again`],
  ResultsShortened: (e) => [
    "trouble",
    `The conversation did not fit the model, so the agent shortened ${plural(e.positions.length, "old result")}`,
  ],
  CitationsChecked: (e, c) => {
    const marked = e.citations.filter(({ verdict }) => verdict !== "found").map(({ path }) => path.join("."));
    return marked.length
      ? ["trouble", `${c.name}: Kirto could not find the agent's source for ${brief(marked.join(", "))}`]
      : ["agent", `${c.name}: Kirto found the cited words of ${plural(e.citations.length, "field")}`];
  },
  AutonomyDecided: (e, c) => [
    "decision",
    e.reason === "earned"
      ? `Nobody was asked to do ${c.name}, because ${whyPassed(e)}`
      : `${c.name} needs a person, because ${whyAsked(e)}`,
  ],
  AnswerReviewed: (e) => {
    const changes = e.fields
      .filter(({ agreed }) => !agreed)
      .map(({ name, proposed, left }) => `${name} from ${brief(proposed)} to ${brief(left)}`);
    if (changes.length) return ["agent", `The review changed the agent's ${changes.join("; ")}`];
    return ["agent", `The review ${e.rejected ? "rejected" : "agreed with"} the agent's answer`];
  },
  MistakeReported: (e, c) => [
    "trouble",
    `${e.by} reported a mistake in the answer of ${c.name}` +
      (Object.keys(e.corrections ?? {}).length ? `, which should have been ${brief(e.corrections)}` : ""),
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
    const did = transitioned(e, c);
    // A task says for itself that it has begun or is done.
    const told = /^(humanTask|decisionTask)$/.test(c.type) && /^(start|complete)$/.test(e.transition);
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
  VariablesSet: null,
  CitationsCarried: null,
  AnswerAwaited: null,
  AnswerProposed: null,
  ReviewBegan: null,
  TrackRecordAsked: null,
  TrackRecordRead: null,
  NoEntries: null,
  ApprovalGiven: null,
  ApprovalNotAsked: null,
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
  TaskLinkAttached: null,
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

/** A record that a later release wrote may hold a kind that is not in the table. It has no sentence. */
function spoken<Kind extends EntryKind>(kind: Kind, entry: EntryOf<Kind>, context: Context) {
  return WORDINGS[kind]?.(entry, context);
}

function contextOf(moment: Moment, lookup: Lookup): Context {
  const { element = "" } = moment.entry;
  const nameOf = (id: string) => lookup(moment.model, id)?.name || humanize(id);
  const type = lookup(moment.model, element)?.type ?? "";
  return { ...moment, name: nameOf(element), type, by: moment.input?.by ?? "", nameOf, lookup };
}

/** A sentence that names its author begins with them, or ends in "by" and their name. */
const names = (text: string, by: string) => !!by && (text.startsWith(`${by} `) || text.endsWith(` by ${by}`));

/** One step's sentences. If none of them names its author, the step is told by its input's name. */
function linesOfStep(moments: Moment[], lookup: Lookup): Line[] {
  const said = moments.map(
    (moment) => !!WORDINGS[moment.entry.kind] && spoken(moment.entry.kind, moment.entry, contextOf(moment, lookup)),
  );
  const { input, index: first } = moments[0]!;
  const by = input?.by ?? "";
  // Kirto's own parts sign in brackets, as in "(lookup)".
  const unnamed = /^[^(]/.test(by) && !said.some((sentence) => sentence && names(sentence[1], by));
  const own =
    input &&
    (deed(input, contextOf(moments[0]!, lookup)) ||
      (unnamed && (["person", `${by} asked to ${humanize(input.kind).toLowerCase()}`] satisfies Sentence)));
  if (own) said[0] = said[0] ? [said[0][0], `${own[1]}. ${said[0][1]}`] : own;

  const lines: Line[] = [];
  for (const moment of moments) {
    const [tone, text] = said[moment.index - first] || [];
    if (tone && text)
      lines.push({ ...moment, tone, text, named: names(text, by), endedWithParent: endedWithParent(moment), until: 0 });
    if (lines.length) lines.at(-1)!.until = moment.index;
  }
  return lines;
}

export function linesOf(moments: Moment[], lookup: Lookup): Line[] {
  const steps: Moment[][] = [];
  for (const moment of moments) {
    if (steps.at(-1)?.[0]?.link !== moment.link) steps.push([]);
    steps.at(-1)!.push(moment);
  }
  return steps.flatMap((step) => linesOfStep(step, lookup));
}
