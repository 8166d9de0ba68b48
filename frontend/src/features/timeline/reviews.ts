/** Why a task with autonomy was passed, or asked a person. */
import type { EntryOf } from "../../api/record";
import { plural } from "../../ui/format";

type Decision = EntryOf<"AutonomyDecided">;

/** Rounded down, so that a figure that falls short never reads as one that is enough. */
const percent = (share: unknown) => `${Math.floor(Number(share) * 1000 + 1e-6) / 10}%`;

function evidence({ agreed = 0, reviewed = 0, segment, low }: Decision): string {
  const where = segment ? ` for “${segment}”` : "";
  if (!reviewed) return `nobody has yet reviewed this version of the agent${where}`;
  const counts = `people agreed with the agent in ${agreed} of its last ${plural(reviewed, "review")}${where}`;
  return `${counts}, which shows an agreement of at least ${percent(low)}`;
}

export const whyPassed = (e: Decision) => `${evidence(e)}, and ${percent(e.agreement)} is required`;

const DOUBTS = {
  sampled: "this case was drawn for a spot check of the agent",
  stopped: "a stop switch has returned the agent to full review",
  when: "the agent may not act alone on a case like this",
  segment: "the case's segment is not known",
  changed: "the values are no longer those that the agent gave",
  rejected: "someone has already said no in this case",
  no_answer: "the agent gave no answer",
  again: "the case has come back to this task",
};

export const whyAsked = (e: Decision) =>
  e.reason === "earned" || e.reason === "unproven" ? whyPassed(e) : DOUBTS[e.reason];
