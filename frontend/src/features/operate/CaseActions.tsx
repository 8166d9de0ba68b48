/** The operator's controls on the case page. Each shows nothing to anyone else. */
import { Menu } from "@mantine/core";
import { Link } from "react-router";

import { useUser } from "../../app/session";
import { type Case, reference } from "../cases/CaseStatus";
import { ActionItems, ActionMenu, Remedies } from "./ActionMenu";
import type { Target } from "./actions";

function targetOf(of: Case, name: string, path = `/cases/${of.id}`, fields?: object): Target {
  return { name, path, fields, definition: of.definition, version: of.version, variables: of.variables };
}

export function CaseItems({ of }: { of: Case }) {
  if (of.ended_at) return null;
  const target = targetOf(of, reference(of));
  const migration = new URLSearchParams({ definition: of.definition, case: of.id });
  return (
    <>
      <ActionItems verbs={["variables", of.suspended ? "resume" : "suspend"]} target={target} />
      <Menu.Item component={Link} to={`/incidents/migration?${migration}`}>
        Migrate to a newer version…
      </Menu.Item>
      <ActionItems verbs={["cancel"]} target={target} />
      <Menu.Divider />
    </>
  );
}

export function IncidentActions({
  of,
  incident,
  name,
}: {
  of: Case;
  incident: Case["incidents"][number];
  name: string;
}) {
  if (!useUser().can("operator")) return null;
  return <Remedies target={targetOf(of, name, `/incidents/${incident.id}`)} asksOutcome={incident.asks_outcome} />;
}

type Wait = NonNullable<Case["waits"]>[number];

const isWork = (wait: Wait) => ["task", "job", "join"].includes(wait.kind);

export function WaitActions({ of, wait, name }: { of: Case; wait: Wait; name: string }) {
  // A boundary event waits on the node of its activity, so an event is named by its element, never by that node.
  const attached = !isWork(wait) && of.waits?.some((other) => other.node === wait.node && isWork(other));
  if (!useUser().can("operator") || attached || (of.kind !== "process" && !isWork(wait))) return null;
  const fields = isWork(wait) ? { node: wait.node } : { element: wait.element };
  return (
    <ActionMenu
      verbs={of.kind === "process" ? ["skip", "move"] : ["skip"]}
      target={targetOf(of, name, undefined, fields)}
    />
  );
}
