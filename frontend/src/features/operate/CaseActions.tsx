/** The operator's controls on the case page. Each shows nothing to anyone else. */
import { Menu } from "@mantine/core";
import { Link } from "react-router";

import { useUser } from "../../api/session";
import type { Case } from "../../api/types";
import { reference } from "../../ui";
import { isPlan } from "../plans";
import { ActionItems, ActionMenu, Remedies } from "./ActionMenu";
import type { Target } from "./actions";

export type Wait = NonNullable<Case["waits"]>[number];
/** An element as the case page knows it: by name, and in the model that it belongs to, which may be a called one. */
export type Located = Pick<Target, "name" | "place">;

function targetOf(of: Case, at: Located, fields?: Target["fields"], path = `/cases/${of.id}`): Target {
  return { ...at, path, fields, variables: of.variables };
}

export function CaseItems({ of }: { of: Case }) {
  if (of.ended_at) return null;
  const target = targetOf(of, { name: reference(of) });
  const migration = new URLSearchParams({ definition: of.definition, case: of.id });
  return (
    <>
      <ActionItems verbs={["variables", of.suspended ? "resume" : "suspend"]} target={target} />
      {!isPlan(of) && (
        <Menu.Item component={Link} to={`/incidents/migration?${migration}`}>
          Migrate to a newer version…
        </Menu.Item>
      )}
      <ActionItems verbs={["cancel"]} target={target} />
      <Menu.Divider />
    </>
  );
}

export function IncidentActions({ of, incident, at }: { of: Case; incident: Case["incidents"][number]; at: Located }) {
  if (!useUser().can("operator")) return null;
  const target = targetOf(of, at, undefined, `/incidents/${incident.id}`);
  const { outlived, asks_outcome, can_ask_again } = incident;
  return <Remedies target={{ ...target, outlived }} asksOutcome={asks_outcome} asksAgain={can_ask_again} />;
}

export const isWork = (wait: Wait) => ["task", "job", "join"].includes(wait.kind);

export function WaitActions({ of, wait, at }: { of: Case; wait: Wait; at: Located }) {
  // A boundary event waits on the node of its activity, so an event is named by its element, never by that node.
  const attached = !isWork(wait) && of.waits?.some((other) => other.node === wait.node && isWork(other));
  if (!useUser().can("operator") || attached) return null;
  const fields = isWork(wait) ? { node: wait.node } : { element: wait.element };
  return <ActionMenu verbs={["skip", "move"]} target={targetOf(of, at, fields)} />;
}

/** For the menu of a plan item. */
export function SkipItem({ of, node, name }: { of: Case; node: number; name: string }) {
  return <ActionItems verbs={["skip"]} target={targetOf(of, { name }, { node })} />;
}
