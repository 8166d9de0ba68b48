import { Alert, Badge, Button, Group, Table, Text } from "@mantine/core";
import { IconDownload, IconShieldCheck, IconShieldX } from "@tabler/icons-react";

import { apiUrl, type Schemas } from "../../api/client";
import { isObject } from "../../api/json";
import { useGet, useList } from "../../api/queries";
import { Empty, humanize, ListStates, Section, Time } from "../../ui";
import { Rows } from "./parts";

type Change = Schemas["Change"];

/** A fact in braces goes into the sentence; the rest are listed under it. */
const SENTENCES: Record<string, string> = {
  "user.added": "Added the user {user}",
  "user.changed": "Changed the user {user}",
  "user.removed": "Removed {user} from this workspace",
  "workspace.added": "Added the workspace {name}",
  "absence.set": "Named {deputy} as the deputy of {user}",
  "absence.ended": "Ended the absence of {user}",
  "offer.made": "Offered the {definition} to {to}",
  "offer.withdrawn": "Withdrew the {definition} from {to}",
  "password.set": "Set the password of {user}",
  "link.issued": "Made a sign-in link for {user}",
  "passkey.added": "Added the passkey “{name}” of {user}",
  "passkey.removed": "Removed the passkey “{name}” of {user}",
  "passkey.reset": "Reset the passkeys of {user}",
  "passkey.required": "Required a passkey of {user}",
  "passkey.waived": "Stopped requiring a passkey of {user}",
  "passkey.second_factor_on": "Chose to show a passkey at every sign-in of {user}",
  "passkey.second_factor_off": "Chose not to show a passkey at every sign-in of {user}",
  "group.saved": "Saved the group {name}",
  "group.removed": "Removed the group {name}",
  "token.issued": "Issued the token “{name}” to {user}",
  "token.revoked": "Revoked the token “{name}” of {user}",
  "secret.stored": "Stored the secret {name}",
  "secret.removed": "Removed the secret {name}",
  "secret.paired": "Allowed {name} to be sent to {origin}",
  "secret.tested": "Used {name} in a test of {origin}",
  "secret.unpaired": "Stopped {name} being sent to {origin}",
  "environment.set": "Set the variable {name} to {value}",
  "environment.removed": "Removed the variable {name}",
  "subscription.added": "Subscribed {origin} to events",
  "subscription.changed": "Changed the subscription of {origin}",
  "subscription.rotated": "Rotated the secret of the subscription of {origin}",
  "subscription.removed": "Removed the subscription of {origin}",
  "notices.directed": "Directed the notices of {user} to {channel}",
  "checkpoint.unmatched": "Found that the database no longer matches the checkpoint {name}",
  "gate_key.created": "Made the Gate key {name}",
  "gate_key.revoked": "Revoked the Gate key {name}",
  "deployment.published": "Published models",
  "sign_off.required": "Required a sign-off of each change",
  "sign_off.waived": "Stopped requiring a sign-off",
  "proposal.made": "Made proposal {proposal}: {title}",
  "proposal.approved": "Signed off proposal {proposal}",
  "proposal.emergency": "Published proposal {proposal} in an emergency, with no sign-off",
  "proposal.reviewed": "Reviewed the emergency publication of proposal {proposal}",
  "proposal.rejected": "Rejected proposal {proposal}",
  "proposal.withdrawn": "Withdrew proposal {proposal}",
  "proposal.void": "Made proposal {proposal} void",
  "share.started": "Put {title} on {percent}% of new cases",
  "share.promoted": "Promoted {title} to all new cases",
  "share.withdrawn": "Withdrew {title} from its share",
  "definition.retired": "Retired the {definition}",
  "definition.replaced": "Replaced {definition} of {replaced} with that of {file}",
  "start.refused": "A {trigger} started no case of the {definition}",
  "autonomy.stopped": "Returned an agent to full review",
  "autonomy.resumed": "Ended an agent's full review",
  "evaluation.started": "Began an evaluation of the agent {agent} on {model}",
  "shadow.started": "Put a version of the agent {agent} in shadow, on {model}",
  "shadow.stopped": "Stopped a shadow of the agent {agent}",
  "delivery.repeated": "Had a delivery of {connection} delivered again",
  "hold.placed": "Set a stop switch",
  "hold.released": "Released a stop switch",
  "case.held": "Placed a legal hold on the case {case}",
  "case.released": "Lifted the legal hold on the case {case}",
};

function inWords(value: unknown): string {
  if (Array.isArray(value)) return value.map(inWords).join(", ") || "none";
  if (isObject(value))
    return Object.entries(value)
      .map(([name, part]) => `${name} (${inWords(part)})`)
      .join(", ");
  return typeof value === "boolean"
    ? value
      ? "yes"
      : "no"
    : String(value).replace(/\b([0-9a-f]{8})[0-9a-f]{56}\b/, "$1");
}

function Told({ change: { kind, facts } }: { change: Change }) {
  const sentence = SENTENCES[kind] ?? humanize(kind.replaceAll(".", " "));
  const rest = Object.entries(facts).filter(
    ([name, value]) => !sentence.includes(`{${name}}`) && value !== "" && value !== null,
  );
  return (
    <>
      <Text size="sm">{sentence.replace(/\{(\w+)\}/g, (_, name: string) => inWords(facts[name]))}</Text>
      <Text size="xs" c="dimmed" style={{ overflowWrap: "anywhere" }}>
        {rest.map(([name, value]) => `${humanize(name)}: ${inWords(value)}`).join(" · ")}
      </Text>
    </>
  );
}

export function Changes() {
  const changes = useList<Change>("administration", "/administration");
  const check = useGet<Schemas["AdministrationCheck"]>("administration", "/administration/check");
  const broken = check.error?.message ?? (check.data?.verified === false ? check.data.detail : null);
  const actions = (
    <Group gap="xs">
      {check.data?.verified && !broken && (
        <Badge color="green" size="lg" fz="xs" leftSection={<IconShieldCheck size={14} />}>
          Chain and signature verified
        </Badge>
      )}
      <Button
        component="a"
        href={apiUrl("/administration/export")}
        download
        variant="default"
        size="xs"
        leftSection={<IconDownload size={14} />}
      >
        Export
      </Button>
    </Group>
  );
  return (
    <>
      {broken && (
        <Alert color="red" title="The record could not be verified" icon={<IconShieldX />}>
          {broken}
        </Alert>
      )}
      <Section
        title="Administration record"
        note="Changes to people, tokens and secrets, each publication, and refused starts that no sender was told of."
        flush
        actions={actions}
      >
        <ListStates list={changes} empty={<Empty title="Nothing is recorded yet" />}>
          <Rows headings={["No.", "When", "Who", "What"]}>
            {changes.rows.map((change) => (
              <Table.Tr key={change.seq} style={{ verticalAlign: "top" }}>
                <Table.Td c="dimmed" w={60}>
                  {change.seq}
                </Table.Td>
                <Table.Td c="dimmed" w={190}>
                  <Time value={change.time} format="full" />
                </Table.Td>
                <Table.Td w={170}>{change.by}</Table.Td>
                <Table.Td>
                  <Told change={change} />
                </Table.Td>
              </Table.Tr>
            ))}
          </Rows>
        </ListStates>
      </Section>
    </>
  );
}
