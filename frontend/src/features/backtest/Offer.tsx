import { Anchor, Badge, Button, Checkbox, Group, NativeSelect, NumberInput, Paper, Stack, Text } from "@mantine/core";
import { useState } from "react";
import { Link } from "react-router";

import { api } from "../../api/client";
import { useAction, useGet } from "../../api/queries";
import { count, Failure, marksOf, plural } from "../../ui";
import { Progress } from "./Progress";
import { type Backtest, type Outcome, OUTCOMES } from "./types";

const DAY_MS = 86_400_000;
const MOST_CASES = 100_000;
const PERIODS = [
  { value: "7", label: "Last 7 days" },
  { value: "30", label: "Last 30 days" },
  { value: "90", label: "Last 90 days" },
  { value: "365", label: "Last year" },
  { value: "", label: "All time" },
];

type Offered = { cases: number; results: (Backtest & { current: boolean })[] };
type Props = { model: { id: number; revision?: number }; ready: boolean; along?: number[] };

function periodOf(days: string) {
  return { days, started_after: days ? new Date(Date.now() - Number(days) * DAY_MS).toISOString() : null };
}

function Outcomes({ run, current }: { run: Backtest; current: boolean }) {
  const added = Object.values(run.report.gained).filter((shift) => shift.part.task);
  const removed = Object.values(run.report.lost).filter((shift) => shift.part.task);
  return (
    <Stack gap={6} role="status">
      <Group gap="xs">
        {(Object.keys(OUTCOMES) as Outcome[]).map((outcome) => (
          <Badge key={outcome} color={run.report[outcome] ? OUTCOMES[outcome].color : "gray"}>
            {count(run.report[outcome])} {outcome}
          </Badge>
        ))}
        <Text size="xs" c="dimmed">
          {run.status === "cancelled" && "Cancelled part-way. "}
          {!current && "Run on an earlier draft."}
        </Text>
        <Anchor component={Link} to={`/backtests/${run.id}`} size="sm" ml="auto">
          Open the report
        </Anchor>
      </Group>
      {[...added, ...removed].slice(0, 4).map((shift, index) => (
        <Text key={index} size="sm">
          {plural(shift.cases, "case")} would {index < added.length ? "now" : "no longer"} go through “{shift.part.name}
          ”.
        </Text>
      ))}
    </Stack>
  );
}

/** In the publish dialog: try the draft on recorded cases first. */
export function BacktestOffer({ model, ready, along = [] }: Props) {
  const [{ days, started_after }, setPeriod] = useState(() => periodOf("90"));
  const [live, setLive] = useState(false);
  const [cap, setCap] = useState<string | number>(50_000);
  const path = `/models/${model.id}/backtests`;
  const offered = useGet<Offered>("backtests", path, { started_after }, model.revision);
  const start = useAction(
    () => api.post(path, { started_after, limit: MOST_CASES, token_cap: live ? cap : 0, along }),
    {
      refresh: ["backtests"],
    },
  );
  const cases = Math.min(offered.data?.cases ?? 0, MOST_CASES);
  const last = offered.data?.results[0];
  return (
    <Paper withBorder p="sm" component="section" aria-label="Back-test">
      <Stack gap="sm">
        <Group justify="space-between">
          <div>
            <Text size="sm" fw={600}>
              Try it on past cases
            </Text>
            <Text size="xs" c="dimmed">
              See which would have gone differently. No record changes.
            </Text>
          </div>
          <Group gap="xs">
            <NativeSelect
              size="xs"
              aria-label="Cases started in"
              data={PERIODS}
              value={days}
              onChange={(event) => setPeriod(periodOf(event.currentTarget.value))}
            />
            <Button
              size="xs"
              variant="default"
              disabled={!ready || !cases || last?.status === "running" || (live && !cap)}
              loading={start.isPending || offered.isPending}
              onClick={() => start.mutate()}
            >
              Back-test {plural(cases, "case")}
            </Button>
          </Group>
        </Group>
        {offered.error && <Failure error={offered.error} retry={offered.refetch} />}
        <Group gap="xs" mih={30}>
          <Checkbox
            size="xs"
            label="Call the model where an agent's prompt or model has changed. Tools are never called."
            checked={live}
            onChange={(event) => setLive(event.currentTarget.checked)}
          />
          {live && (
            <NumberInput
              size="xs"
              w={150}
              aria-label="Token cap"
              suffix=" tokens"
              thousandSeparator={marksOf().group}
              min={1}
              max={1e9}
              allowDecimal={false}
              hideControls
              value={cap}
              onChange={setCap}
            />
          )}
        </Group>
        {last && (last.status === "running" ? <Progress run={last} /> : <Outcomes run={last} current={last.current} />)}
      </Stack>
    </Paper>
  );
}
