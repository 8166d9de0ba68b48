/** What an operator can do to a case, to one place in it, or to many incidents at once. */
import { Radio, Select, Stack, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, type Query, type Schemas } from "../../api/client";
import { showError } from "../../api/queries";
import { plural } from "../../ui";
import { useElements } from "../cases";
import { isPlan } from "../plans";
import { BLANK, type Entry, type Part, resultOf, variablesOf } from "./entries";
import { Following } from "./Progress";
import { openForm, Reason } from "./Reason";
import { Latest, type Remedies, Request, type Which, WhichRequest } from "./Resending";
import { ResultFields } from "./ResultFields";
import { VariableRows } from "./VariableRows";

export const ACTIONS = {
  retry: { label: "Retry", done: "Retried", consequence: "The step runs again, with any variables that you set here." },
  "ask-again": {
    label: "Ask again",
    done: "The approver is asked again",
    consequence: "The approver is shown the values and any change. The step goes on once it has enough approvals.",
  },
  outcome: {
    label: "Say whether it happened",
    done: "Answered",
    consequence: "Check in the other system whether this request has taken effect.",
  },
  variables: {
    label: "Change variables",
    done: "The variables are set",
    consequence: "Other variables keep their values. An incident stays open until you retry it.",
  },
  skip: {
    label: "Skip",
    done: "Skipped",
    consequence: "The step ends as if its work were done, and the case goes on. Set what later steps expect from it.",
  },
  move: {
    label: "Move",
    done: "Moved",
    consequence:
      "The step ends where it stands, and the case goes on at the step you choose. Nothing in between runs, and nothing is undone.",
  },
  suspend: {
    label: "Suspend",
    done: "The case is suspended",
    consequence: "No call leaves and no task can be completed. Timers and messages are kept until you resume it.",
  },
  resume: {
    label: "Resume",
    done: "The case goes on",
    consequence: "Each timer that fell due and each message that was kept is handled once.",
  },
  cancel: {
    label: "Cancel",
    done: "The case is cancelled",
    consequence: "The whole case ends for good. Its open tasks are withdrawn, and what it has done is not undone.",
  },
};
export type Verb = keyof typeof ACTIONS;

/** One case or incident at `path`, or the incidents of a batch: by id, or those that `where` finds on a press. */
export type Target = {
  name: string;
  /** The element, if there is one, and the model to look for it in. */
  place?: { definition: string; version?: number; element: string };
  variables?: Record<string, unknown>;
  fields?: { node?: number; element?: string };
  /** It is a question whose step has ended. */
  outlived?: boolean;
} & ({ path: string } | Selection | { where: Query });
type Selection = Schemas["IncidentSelection"];
type Settled = Exclude<Target, { where: Query }>;

/** Where the case can be moved to from there. A CMMN case has no such step, and a plan runs as it was approved. */
export function useDestinations({ place }: Target): { value: string; label: string }[] {
  const elements = useElements(place && !isPlan(place) ? place.definition : undefined, place?.version);
  if (!elements.some(({ id }) => id === place?.element)) return [];
  return elements.filter(({ enterable }) => enterable).map(({ id, name }) => ({ value: id, label: name }));
}

/** A dialog keeps to the incidents that it opened with, whatever fails while the reason is typed. */
export function act(verb: Verb, target: Target): void {
  if ("where" in target) {
    const { where, ...rest } = target;
    api.get<Selection>("/incidents/selection", where).then((found) => act(verb, { ...rest, ...found }), showError);
    return;
  }
  const title = verb === "outcome" ? "Did it happen?" : ACTIONS[verb].label;
  openForm(`${title} · ${target.name}`, <ActionForm verb={verb} target={target} />);
}

/** Of many incidents, the first stands for all. A case as a whole has none. */
function useRemedies(verb: Verb, target: Settled) {
  const path = "path" in target ? target.path : `/incidents/${target.incidents[0]}`;
  const node = target.fields?.node;
  return useQuery({
    queryKey: ["incidents", path, "remedies", node],
    queryFn: () => api.get<Remedies>(`${path}/remedies`, { node }),
    enabled: ["retry", "outcome", "skip"].includes(verb) && (path.startsWith("/incidents/") || node !== undefined),
    gcTime: 0,
  });
}

function buttonOf(verb: Verb, target: Settled, happened: string | null, which: Which | null): string {
  const sends = which === "todays" ? "Send the new request" : "Send again";
  const answer = target.outlived ? "Record the answer" : happened === "no" ? sends : "Go on";
  const label = verb === "outcome" ? answer : ACTIONS[verb].label;
  if ("path" in target) return verb === "cancel" ? "Cancel the case" : label;
  if (verb === "cancel") return `Cancel ${plural(target.cases, "case")}`;
  const counted = plural(target.incidents.length, "incident");
  return verb === "retry" ? `${label} ${counted}` : `${label} (${counted})`;
}

function ActionForm({ verb, target }: { verb: Verb; target: Settled }) {
  const [entries, setEntries] = useState<Entry[]>(verb === "variables" ? [BLANK] : []);
  const [parts, setParts] = useState<Part[]>([]);
  const [which, setWhich] = useState<Which | null>(null);
  const [latest, setLatest] = useState(false);
  const [happened, setHappened] = useState<string | null>(null);
  const [to, setTo] = useState<string | null>(null);
  const destinations = useDestinations(target);

  const { data: remedies, isLoading } = useRemedies(verb, target);

  const many = "incidents" in target;
  const finishes = verb === "skip" || happened === "yes";
  const resends = happened === "no" && !target.outlived;
  const todays = resends && !many ? remedies?.todays : null;
  const anew = which === "todays" ? todays : null;
  // To change the address, the request is made again, so it must be the one that today's values give.
  const renews = verb === "retry" || (resends && !remedies?.no_todays && (!todays || !!anew));
  const shown = anew ?? remedies?.request;
  const address = (renews && latest && remedies?.newer[0]?.address) || shown?.address || null;
  const sets = (finishes && !target.outlived) || verb === "retry" || verb === "variables";
  const variables = sets ? variablesOf(entries) : undefined;
  const given = finishes ? resultOf(parts) : {};
  const chosen: Partial<Record<Verb, unknown>> = {
    move: to,
    outcome: todays ? which : happened,
    variables: Object.keys(variables ?? {})[0] ?? null,
  };
  const body = {
    ...target.fields,
    variables,
    result: given.value,
    to: to ?? undefined,
    happened: happened ? happened === "yes" : undefined,
    latest: (renews && latest) || undefined,
    request: anew?.digest,
  };

  const { done, consequence } = ACTIONS[verb];
  return (
    <Reason
      consequence={consequence}
      action={buttonOf(verb, target, happened, resends ? which : null)}
      color={verb === "cancel" ? "red" : undefined}
      done={many ? undefined : done}
      ready={variables !== null && !given.error && !isLoading && chosen[verb] !== null}
      send={(why) =>
        many
          ? api.post("/batches", { ...body, incidents: target.incidents, action: verb, why })
          : api.post(`${target.path}/${verb}`, { ...body, why })
      }
      then={many ? (batch: Schemas["Batch"]) => <Following started={batch} /> : undefined}
    >
      {(sets || verb === "outcome" || verb === "move") && (
        <>
          {verb === "outcome" && (
            <Radio.Group aria-label="Did it happen?" value={happened} onChange={setHappened}>
              <Stack gap="xs">
                <Radio
                  value="yes"
                  label="Yes, it took effect"
                  description={
                    target.outlived
                      ? "If the case makes the same request again, that is not sent."
                      : "It is not sent again, and the case goes on."
                  }
                />
                <Radio
                  value="no"
                  label="No, it did not"
                  description={
                    target.outlived
                      ? "Its step has ended, so it is sent only if the case makes it again."
                      : "It is sent again, unless its step has ended."
                  }
                />
              </Stack>
            </Radio.Group>
          )}
          {resends && remedies && !many && <WhichRequest remedies={remedies} which={which} onChange={setWhich} />}
          {resends && many && (
            <Text size="sm" c="dimmed">
              Each request goes as it first did, even if its case&apos;s values have changed since. To see a request, or
              to make a new one, answer its incident alone.
            </Text>
          )}
          {renews && remedies && <Latest newer={remedies.newer} many={many} checked={latest} onChange={setLatest} />}
          {shown && !many && (
            <Request
              title={resends && (!todays || which) ? "The request that will go" : "The request in question"}
              request={{ ...shown, address }}
            />
          )}
          {verb === "move" && (
            <Select label="Go on at" required searchable data={destinations} value={to} onChange={setTo} />
          )}
          {sets && <VariableRows label="Variables" entries={entries} onChange={setEntries} known={target.variables} />}
          {finishes && !isLoading && <ResultFields reads={remedies?.reads ?? []} parts={parts} onChange={setParts} />}
        </>
      )}
    </Reason>
  );
}
