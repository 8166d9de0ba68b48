import { Anchor, Drawer, Group, Stack, Table, Text, Title } from "@mantine/core";
import type { ReactNode } from "react";
import { Link } from "react-router";

import { useGet } from "../../api/queries";
import { decimal, duration, Loaded, RecallLink, Time, Variables } from "../../ui";
import { Controls, StateBadge } from "./badges";
import {
  type Call,
  deciding,
  DONE,
  findingsOf,
  HOPS,
  isCaseId,
  kindName,
  namesOf,
  sentence,
  shadowText,
  stateOf,
  stepLink,
  titleOf,
} from "./calls";
import { usePolicy } from "./usePolicy";

export function CallDrawer({ id, onClose }: { id: string | undefined; onClose: () => void }) {
  const call = useGet<Call>("gate", id ? `/gate/trail/${encodeURIComponent(id)}` : null);
  return (
    <Drawer
      opened={Boolean(id)}
      onClose={onClose}
      title="A call on the trail"
      size={520}
      overlayProps={{ backgroundOpacity: 0.2 }}
    >
      {id && <Loaded query={call}>{(data) => <Details call={data} />}</Loaded>}
    </Drawer>
  );
}

/** Facts with nothing to say are left out, and so is a heading with no facts. */
function Facts({ title, facts }: { title: string; facts: Record<string, ReactNode> }) {
  const told = Object.entries(facts).filter(([, value]) => value);
  if (told.length === 0) return null;
  return (
    <div>
      <Title order={3} size="h4" mb={4}>
        {title}
      </Title>
      <Table withRowBorders={false} verticalSpacing={3} horizontalSpacing={0} layout="fixed">
        <Table.Tbody>
          {told.map(([name, value]) => (
            <Table.Tr key={name} style={{ verticalAlign: "baseline" }}>
              <Table.Td w={140} c="dimmed">
                {name}
              </Table.Td>
              <Table.Td style={{ overflowWrap: "anywhere" }}>{value}</Table.Td>
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </div>
  );
}

function mono(text: string | undefined) {
  return (
    text && (
      <Text span ff="monospace" size="xs">
        {text}
      </Text>
    )
  );
}

function Permit({ call: { decided, approvals } }: { call: Call }) {
  const { permit } = decided;
  if (!permit) return null;
  const names = Object.keys(permit.values);
  const why =
    decided.reason === "PERMIT_INVALID"
      ? "A permit that is refused leaves no values on the trail."
      : "The case was erased, or belongs to another workspace.";
  return (
    <>
      <Facts
        title="Permit"
        facts={{
          "Issued for": `${permit.element} in ${permit.definition}`,
          "Approved by": namesOf(permit.approvers) || "Nobody",
          "Signed by": permit.signers.length > 0 && `${namesOf(permit.signers)}, with a passkey`,
          Values: !approvals && names.length > 0 && `${namesOf(names)}: not shown. ${why}`,
          "Permit id": mono(permit.id),
          "Idempotency key": mono(permit.idempotency_key),
        }}
      />
      {approvals?.map(({ by, on_behalf_of, values, too_large }, index) => (
        <div key={index}>
          <Title order={3} size="h4" mb={4}>
            What {by} approved{on_behalf_of && ` for ${on_behalf_of}`}
          </Title>
          {Object.keys(values).length > 0 && <Variables values={values} exact />}
          {too_large.length > 0 && (
            <Text size="sm" c="dimmed">
              Too large for a permit, and shown in the case: {namesOf(too_large)}.
            </Text>
          )}
        </div>
      ))}
    </>
  );
}

function exact(tokens: number): string {
  return decimal(tokens);
}

function Spend({ call: { decided, settled } }: { call: Call }) {
  const currency = usePolicy().data?.currency ?? "";
  const { bound } = decided;
  const usage = settled?.usage;
  const part = (tokens: number | undefined, of: string) => Boolean(tokens) && `${exact(tokens ?? 0)} of ${of}`;
  const hour = usage?.cache_write_1h_tokens ? `, ${exact(usage.cache_write_1h_tokens)} for an hour` : "";
  return (
    <Facts
      title="Spend"
      facts={{
        "Output limit":
          bound &&
          `${bound.asked === null ? "Set" : `Lowered from ${exact(bound.asked)}`} to ${exact(bound.tokens)} tokens, ` +
            `to fit the budget ${bound.budget}`,
        Tokens: usage && `${inAndOut(usage)}${usage.estimated ? " (estimated)" : ""}`,
        "Why estimated": settled?.reservation_kept && "No whole answer came, so all that it was allowed is charged",
        Reasoning: part(usage?.reasoning_tokens, "the output"),
        "Read from cache": part(usage?.cached_tokens, "the input"),
        "Written to cache": part(usage?.cache_write_tokens, `the input${hour}`),
        Compaction: part(usage?.compaction_tokens, "the input and output"),
        "Also charged":
          settled?.abandoned && `${inAndOut(settled.abandoned)}, for ${decided.upstream}, which timed out`,
        Cost: settled?.cost && `${settled.cost} ${currency}`,
        "Priced by": settled?.price_list,
      }}
    />
  );
}

function inAndOut(usage: { input_tokens: number; output_tokens: number }): string {
  return `${exact(usage.input_tokens)} in, ${exact(usage.output_tokens)} out`;
}

function requestStory({ changed, bound, rewritten }: Call["decided"]): string {
  if (!changed) return "Passed byte for byte";
  if (rewritten.length > 0) return `Rewritten by a guardrail${bound ? ", and its output limited" : ""}`;
  return bound ? "Changed to limit its output" : "Changed by Gate on its way out";
}

function Details({ call }: { call: Call }) {
  const { decided, settled } = call;
  const { reason, message, rule, rule_file, controls } = deciding(call);
  const findings = findingsOf(call);
  const claimed = decided.claim.case;
  const left = decided.verdict === "allowed";
  return (
    <Stack gap="lg">
      <div>
        <Group gap="sm">
          <Text fz="xl" fw={620} style={{ overflowWrap: "anywhere" }}>
            {titleOf(call)}
          </Text>
          <StateBadge state={stateOf(call)} />
        </Group>
        <Text size="sm" c="dimmed">
          {[HOPS[decided.hop], settled?.upstream ?? decided.upstream, decided.hop !== "http" && decided.method]
            .filter(Boolean)
            .join(" · ")}{" "}
          · <Time value={call.at} format="full" />
        </Text>
      </div>
      <Facts
        title="Decision"
        facts={{
          Why: message && sentence(message),
          Reason: mono(reason),
          Rule: (rule || left) && (
            <Group gap={6}>
              {rule || "None matched, so the call was allowed"}
              {rule_file && `, in ${rule_file}`} <Controls controls={controls} />{" "}
              {rule && <RecallLink of={{ gate_rule: rule }} label={`Recall the cases of ${rule}`} />}
            </Group>
          ),
          "In shadow": namesOf(decided.shadows.map(shadowText)),
          Guardrails:
            findings.length > 0 &&
            findings.map((finding, index) => (
              <Group key={index} gap={6}>
                {sentence(kindName(finding.kind))} {DONE[finding.action]} in the {finding.direction} by{" "}
                {finding.guardrail}
                <Controls controls={finding.controls} />
              </Group>
            )),
        }}
      />
      <Permit call={call} />
      <Facts
        title="Caller"
        facts={{ Key: decided.key, Profile: decided.profile, Agent: decided.agent, Person: decided.user }}
      />
      <Facts
        title={decided.permit && left ? "Where it belongs" : "Where the caller says it belongs"}
        facts={{
          Case: isCaseId(claimed) ? (
            <Anchor component={Link} to={stepLink(call)} size="sm">
              {claimed}
            </Anchor>
          ) : (
            claimed
          ),
          Step: decided.claim.step,
          Call: decided.claim.call,
        }}
      />
      <Facts
        title="Outcome"
        facts={{
          Ended: left && !settled && "Not recorded: the call is under way, or Gate stopped during it",
          Status: settled?.status && `HTTP ${settled.status}${settled.streamed ? ", streamed" : ""}`,
          Took: settled && duration(settled.duration_ms / 1000),
          Request: left && requestStory(decided),
          Reply:
            settled?.digest &&
            !reason &&
            (settled.changed ? "Changed by Gate on its way back" : "Passed byte for byte"),
        }}
      />
      <Spend call={call} />
      <Facts
        title="Record"
        facts={{
          "Trail id": mono(call.id),
          Configuration: mono(decided.policy),
          "Rule files": namesOf(decided.rule_files.map(({ name, version }) => `${name}, version ${version}`)),
          "Digest out": mono(decided.digest),
          "Digest back": mono(settled?.digest),
        }}
      />
    </Stack>
  );
}
