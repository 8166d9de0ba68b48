/** How a call on the trail is put into words. */
import type { Schemas } from "../../api/client";
import type { Role } from "../../api/session";

export type Call = Schemas["GateCall"];
export type Finding = Schemas["GateFinding"];

export const READERS: Role[] = ["operator", "auditor", "modeler"];

export const HOPS: Record<string, string> = { model: "Model", mcp: "Tool", a2a: "Peer agent", http: "HTTP" };

const KINDS: Record<string, string> = {
  email: "email address",
  phone: "phone number",
  card: "card number",
  iban: "IBAN",
  credential: "credential",
  pattern: "listed pattern",
  word: "listed word",
};

export const DONE: Record<string, string> = { rewrite: "rewritten", block: "blocked", flag: "flagged" };

export function kindName(kind: string): string {
  return KINDS[kind] ?? kind;
}

export function sentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

const STATES: Record<string, [label: string, color: string]> = {
  allowed: ["Allowed", "green"],
  completed: ["Allowed", "green"],
  refused: ["Refused", "red"],
  blocked: ["Reply blocked", "red"],
  failed: ["Failed", "yellow"],
  upstream_error: ["Upstream error", "yellow"],
  disconnected: ["Cut off", "gray"],
};

/** `state` is a call's verdict or, once it has ended, its outcome. */
export function stateLook(state: string): { label: string; color: string } {
  const [label, color] = STATES[state] ?? [state, "gray"];
  return { label, color };
}

export function stateOf(call: Call): string {
  return call.settled?.outcome ?? call.decided.verdict;
}

/** The record whose reason, rule and message explain the answer. */
export function deciding(call: Call) {
  return call.settled?.reason ? call.settled : call.decided;
}

/** A refused call sent nothing, so nothing in it was rewritten. */
export function findingsOf(call: Call): Finding[] {
  const all = [...call.decided.findings, ...(call.settled?.findings ?? [])];
  return call.decided.verdict === "refused" ? all.filter((finding) => finding.action !== "rewrite") : all;
}

export function shadowText({ rule, action, failed }: Call["decided"]["shadows"][number]): string {
  return `${rule} would ${action} it${failed ? ", as it cannot be evaluated" : ""}`;
}

export function titleOf({ decided }: Call): string {
  if (decided.hop === "http" && decided.target) return `${decided.method} ${decided.target}`;
  return decided.target || decided.method || "Unreadable request";
}

export function namesOf(names: string[]): string {
  return new Intl.ListFormat("en-GB").format(names);
}

export function isCaseId(text: string): boolean {
  return /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/.test(text);
}

/** The step of its case that made the call. */
export function stepLink({ decided: { claim } }: Call): string {
  return `/cases/${claim.case}${claim.call && `?job=${encodeURIComponent(claim.call)}`}`;
}
