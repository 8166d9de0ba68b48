import { Alert, Anchor, Badge, Button, Group, NativeSelect, Stack, Text, Title } from "@mantine/core";
import { IconHistory } from "@tabler/icons-react";
import { useState } from "react";
import { Link } from "react-router";

import { api, type Schemas } from "../../api/client";
import { useAction } from "../../api/queries";
import { useUser } from "../../api/session";
import { count, plural, Time } from "../../ui";
import { isCaseId, sentence } from "../gate";

type Trial = Schemas["PastCalls"];

const PERIODS = ["1", "7", "30", "365"].map((value) => ({
  value,
  label: `The last ${value === "1" ? "day" : `${value} days`}`,
}));
const OUTCOMES: [keyof Trial["counts"], string, string][] = [
  ["let_through", "Would now be let through", "orange"],
  ["refused", "Would now be refused", "red"],
  ["shadow", "Would change once out of shadow", "indigo"],
  ["undetermined", "Undetermined", "yellow"],
  ["same", "As before", "gray"],
];

export function PastCalls({ modelId, content }: { modelId?: number; content: string }) {
  const user = useUser();
  const [days, setDays] = useState("30");
  const trial = useAction(
    (asked: { content: string; days: number }) => api.post<Trial>(`/models/${modelId}/past-calls`, asked),
    { quiet: true },
  );
  const holds = trial.variables?.content === content && trial.variables.days === Number(days);
  return (
    <Stack gap="sm">
      <Title order={2} size="h3">
        Try on past calls
      </Title>
      <Text size="sm" c="dimmed">
        Puts this draft&apos;s rules to the calls on the trail, and sends nothing. The trail holds no bodies, so they
        come from the records of cases. Budgets and guardrails are not tried.
      </Text>
      <Group gap="xs">
        <NativeSelect
          aria-label="Period"
          data={PERIODS}
          value={days}
          onChange={(event) => setDays(event.currentTarget.value)}
        />
        <Button
          variant="default"
          disabled={!modelId || !user.may("RUN_BACKTESTS")}
          loading={trial.isPending}
          leftSection={<IconHistory size={16} aria-hidden />}
          onClick={() => trial.mutate({ content, days: Number(days) })}
        >
          Try the draft
        </Button>
      </Group>
      {trial.error && holds && <Alert color="red">{trial.error.message}</Alert>}
      {trial.data &&
        (holds ? (
          <Outcomes trial={trial.data} />
        ) : (
          <Text size="sm" c="dimmed" role="status">
            The draft or the period has changed since the last trial.
          </Text>
        ))}
    </Stack>
  );
}

function Outcomes({ trial: { counts, calls, cut_short } }: { trial: Trial }) {
  const total = Object.values(counts).reduce((sum, each) => sum + each);
  return (
    <>
      <Text size="sm" role="status">
        {total
          ? `${cut_short ? "Only the newest " : ""}${plural(total, "call")} ${total === 1 ? "was" : "were"} tried.`
          : "The workspace made no call in this period."}
      </Text>
      {OUTCOMES.filter(([outcome]) => counts[outcome]).map(([outcome, label, color]) => {
        const shown = calls.filter((call) => call.outcome === outcome);
        return (
          <Stack key={outcome} component="section" aria-label={label} gap="xs">
            <Group gap="xs">
              <Badge color={color}>{count(counts[outcome])}</Badge>
              <Title order={3} size="h4">
                {label}
              </Title>
            </Group>
            {shown.map((call) => (
              <PastCall key={call.id} call={call} />
            ))}
            {shown.length > 0 && shown.length < counts[outcome] && (
              <Text size="xs" c="dimmed">
                These are the newest {shown.length}.
              </Text>
            )}
          </Stack>
        );
      })}
    </>
  );
}

function PastCall({ call }: { call: Schemas["PastCall"] }) {
  const what = [call.hop === "http" && call.method, call.target || call.method].filter(Boolean).join(" ");
  return (
    <div style={{ overflowWrap: "anywhere" }}>
      <Group gap="0 8px">
        <Anchor component={Link} to={`/gate?call=${call.id}`} size="sm">
          {call.upstream}: {what}
        </Anchor>
        <Text size="xs" c="dimmed" mr="auto">
          {call.key && `Key ${call.key}, `}
          <Time value={call.at} />
        </Text>
        {isCaseId(call.case) && (
          <Anchor component={Link} to={`/cases/${call.case}`} size="xs">
            Case {call.case.slice(0, 8)}
          </Anchor>
        )}
      </Group>
      <Text size="xs" c="dimmed">
        {[call.rule, call.why && sentence(call.why)].filter(Boolean).join(" · ")}
      </Text>
    </div>
  );
}
