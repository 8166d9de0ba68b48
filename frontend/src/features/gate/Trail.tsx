import { Alert, Anchor, Box, Button, Group, Stack, Table, Text } from "@mantine/core";
import { IconRoute, IconShieldCheck, IconShieldX } from "@tabler/icons-react";
import { Link, useNavigate } from "react-router";

import { api, type Schemas } from "../../api/client";
import { useAction, useList } from "../../api/queries";
import { useUser } from "../../api/session";
import {
  count,
  dayStart,
  duration,
  Empty,
  ListStates,
  ListTable,
  money,
  plural,
  Section,
  Time,
  useUrlState,
} from "../../ui";
import { Findings, StateBadge } from "./badges";
import { CallDrawer } from "./CallDrawer";
import {
  type Call,
  deciding,
  findingsOf,
  HOPS,
  isCaseId,
  namesOf,
  sentence,
  shadowText,
  stateOf,
  stepLink,
  titleOf,
} from "./calls";
import { GatePage } from "./GatePage";
import { TrailExport } from "./TrailExport";
import { TrailFilters } from "./TrailFilters";
import { usePolicy } from "./usePolicy";

const FILTERS = ["verdict", "hop", "key", "case", "target", "agent"];

export default function Trail() {
  const [{ call, routine, from, to, ...url }, change] = useUrlState();
  const filters = {
    ...Object.fromEntries(FILTERS.map((name) => [name, url[name]])),
    after: dayStart(from),
    before: dayStart(to, 1),
  };
  const filtered = Object.values(filters).some(Boolean);
  const calls = useList<Call>("gate", "/gate/trail", { ...filters, routine: routine === "1" });
  const currency = usePolicy().data?.currency;
  const navigate = useNavigate();
  const verify = useAction(() => api.get<Schemas["GateVerification"]>("/gate/trail/verify"));
  const user = useUser();

  const actions = (
    <>
      {user.may("EXPORT_GATE_TRAIL") && <TrailExport />}
      <Button leftSection={<IconShieldCheck size={16} />} loading={verify.isPending} onClick={() => verify.mutate()}>
        Verify the trail
      </Button>
    </>
  );
  const clear = (
    <Button variant="default" onClick={() => void navigate("/gate")}>
      Clear the filters
    </Button>
  );
  const empty = filtered ? (
    <Empty title="No call matches" action={clear} />
  ) : (
    <Empty
      icon={IconRoute}
      title="No call has come through yet"
      action={
        <Button component={Link} to="/gate/keys" variant="default">
          Go to keys
        </Button>
      }
    >
      Give an agent a key and point it at {location.origin}/v1. Its calls appear here as they happen.
    </Empty>
  );

  return (
    <GatePage tab="/gate" actions={actions}>
      <Stack gap="md">
        {verify.data && <Verification result={verify.data} onClose={verify.reset} />}
        <TrailFilters />
        <Section flush>
          <ListStates list={calls} empty={empty}>
            <ListTable minWidth={1060} highlightOnHover layout="fixed" aria-label="Calls">
              <Table.Thead>
                <Table.Tr>
                  <Table.Th w={116}>Time</Table.Th>
                  <Table.Th w={156}>Caller</Table.Th>
                  <Table.Th w={190}>Call</Table.Th>
                  <Table.Th>Verdict</Table.Th>
                  <Table.Th w={84} ta="right">
                    Tokens
                  </Table.Th>
                  <Table.Th w={104} ta="right">
                    Cost{currency && `, ${currency}`}
                  </Table.Th>
                  <Table.Th w={84} ta="right">
                    Took
                  </Table.Th>
                  <Table.Th w={108}>Case</Table.Th>
                </Table.Tr>
              </Table.Thead>
              <Table.Tbody>
                {calls.rows.map((row) => (
                  <Row key={row.id} call={row} selected={row.id === call} onOpen={() => change({ call: row.id })} />
                ))}
              </Table.Tbody>
            </ListTable>
          </ListStates>
        </Section>
      </Stack>
      <CallDrawer id={call} onClose={() => change({ call: null })} />
    </GatePage>
  );
}

function Verification({ result, onClose }: { result: Schemas["GateVerification"]; onClose: () => void }) {
  const Shield = result.whole ? IconShieldCheck : IconShieldX;
  return (
    <Alert
      color={result.whole ? "green" : "red"}
      icon={<Shield size={18} />}
      title={result.whole ? "The trail is whole" : "The trail is not whole"}
      withCloseButton
      closeButtonLabel="Dismiss"
      onClose={onClose}
    >
      {result.whole
        ? `Every hash and signature holds: ${plural(result.records, "record")} in ${plural(result.chains, "chain")}.`
        : sentence(result.problem)}
    </Alert>
  );
}

function Note({ children }: { children: string }) {
  return (
    <Text size="xs" c="dimmed" truncate>
      {children}
    </Text>
  );
}

function Row({ call, selected, onOpen }: { call: Call; selected: boolean; onOpen: () => void }) {
  const { decided, settled } = call;
  const { message, rule } = deciding(call);
  const usage = settled?.usage;
  const claimed = decided.claim.case;
  return (
    <Table.Tr onClick={onOpen} bg={selected ? "var(--selected)" : undefined} style={{ cursor: "pointer" }}>
      <Table.Td c="dimmed">
        <Time value={call.at} format="time" />
        {new Date(call.at).toDateString() !== new Date().toDateString() && (
          <Text size="xs">
            <Time value={call.at} format="date" />
          </Text>
        )}
      </Table.Td>
      <Table.Td>
        <Text size="sm" truncate>
          {decided.key || decided.user || decided.agent || "Unknown"}
        </Text>
        <Note>{[decided.agent, decided.key && decided.user && `for ${decided.user}`].filter(Boolean).join(" ")}</Note>
      </Table.Td>
      <Table.Td>
        <Anchor component="button" size="sm" fw={540} c="inherit" ta="left" maw="100%" display="block" truncate>
          {titleOf(call)}
        </Anchor>
        <Note>{[HOPS[decided.hop], decided.upstream].filter(Boolean).join(" · ")}</Note>
      </Table.Td>
      <Table.Td>
        <Group gap={6} wrap="nowrap">
          <StateBadge state={stateOf(call)} />
          {message ? (
            <Box miw={0} ml={4}>
              <Text size="sm" lineClamp={2}>
                {sentence(message)}
              </Text>
              <Note>{rule}</Note>
            </Box>
          ) : (
            <>
              {decided.permit && (
                <Text size="sm" lineClamp={2} ml={4}>
                  {decided.permit.approvers.length > 0
                    ? `Approved by ${namesOf(decided.permit.approvers)}`
                    : "Permit with no approver"}
                </Text>
              )}
              <Findings findings={findingsOf(call)} />
            </>
          )}
        </Group>
        {decided.shadows.length > 0 && <Note>{`In shadow, ${namesOf(decided.shadows.map(shadowText))}`}</Note>}
      </Table.Td>
      <Table.Td ta="right" title={usage?.estimated ? "An estimate: the provider reported no usage" : undefined}>
        {usage && `${usage.estimated ? "≈ " : ""}${count(usage.input_tokens + usage.output_tokens)}`}
      </Table.Td>
      <Table.Td ta="right">{settled?.cost && money(settled.cost)}</Table.Td>
      <Table.Td ta="right">{settled && duration(settled.duration_ms / 1000)}</Table.Td>
      <Table.Td>
        {isCaseId(claimed) ? (
          <Anchor
            component={Link}
            to={stepLink(call)}
            size="xs"
            ff="monospace"
            aria-label={`Case ${claimed.slice(0, 8)}`}
            onClick={(event) => event.stopPropagation()}
          >
            {claimed.slice(0, 8)}
          </Anchor>
        ) : (
          <Note>{claimed}</Note>
        )}
      </Table.Td>
    </Table.Tr>
  );
}
