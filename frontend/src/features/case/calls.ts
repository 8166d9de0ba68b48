/** Ties the calls on Gate's trail to the steps that made them. */
import { type NotedEntry, isAgentEntry } from "../agents";
import type { Moment } from "../timeline";

/** The entry that tells how a job ended or, while it is open, the one that began it. */
export function momentOfJob(moments: Moment[], job: string | undefined): number | undefined {
  const created = moments.find(({ entry }) => entry.kind === "JobCreated" && String(entry.id) === job);
  if (!created) return undefined;
  const ended = moments.findLast(({ opened }) => opened === created.entry);
  if (!ended) return created.index;
  const told = moments.find(
    ({ link, entry }) =>
      link === ended.link &&
      entry.node === created.entry.node &&
      (isAgentEntry(entry) || entry.kind === "IncidentRaised"),
  );
  return (told ?? ended).index;
}

/** An agent's entries, with the calls that failed. What the runtime noted of those is only in the input. */
export function conversationAt(moments: Moment[], node: number | undefined): NotedEntry[] {
  return moments.flatMap(({ entry, opened, input }): NotedEntry[] => {
    if (entry.kind === "WorkFailed" && opened?.node === node)
      return [{ ...entry, notes: input && "notes" in input ? input.notes : undefined }];
    return entry.node === node && isAgentEntry(entry) ? [entry] : [];
  });
}
