import { Anchor, Group, Stack, Text, useMantineTheme } from "@mantine/core";
import { IconCircleCheck, IconClock } from "@tabler/icons-react";
import { Link } from "react-router";

import type { Schemas } from "../../api/client";
import { count, duration, Empty, Loaded, plural, Section } from "../../ui";
import { Chart } from "../../ui/Chart";
import { useElementNames } from "../cases";
import { casesLink, type Scope, stepLabel, useFigure } from "./figures";

function timeAxis({ unit, steps }: { unit: string; steps: { at: string }[] }) {
  return { type: "category", data: steps.map((step) => stepLabel(step.at, unit)) };
}

function bars(name: string, color: string, data: number[]) {
  return { name, type: "bar", stack: "all", color, data };
}

export function Volume({ scope }: { scope: Scope }) {
  const { colors } = useMantineTheme();
  const query = useFigure<Schemas["Volume"]>(scope, "volume");
  return (
    <Section title="Volume" note={query.data && `Cases started each ${query.data.unit}, by how they stand now`}>
      <Loaded query={query}>
        {(volume) => (
          <Chart
            label={`${plural(volume.started, "case")} started, of which ${volume.completed} completed and ${volume.running} still run.`}
            option={{
              legend: {},
              xAxis: timeAxis(volume),
              yAxis: { type: "value", minInterval: 1 },
              series: [
                bars(
                  "Completed",
                  colors.indigo[5],
                  volume.steps.map((step) => step.completed),
                ),
                bars(
                  "Running",
                  colors.indigo[3],
                  volume.steps.map((step) => step.running),
                ),
                ...(volume.incident
                  ? [
                      bars(
                        "Incident",
                        colors.orange[6],
                        volume.steps.map((step) => step.incident),
                      ),
                    ]
                  : []),
                ...(volume.suspended
                  ? [
                      bars(
                        "Suspended",
                        colors.yellow[5],
                        volume.steps.map((step) => step.suspended),
                      ),
                    ]
                  : []),
                ...(volume.failed + volume.rejected
                  ? [
                      bars(
                        "Failed or rejected",
                        colors.red[5],
                        volume.steps.map((step) => step.failed + step.rejected),
                      ),
                    ]
                  : []),
                bars(
                  "Stopped",
                  colors.gray[5],
                  volume.steps.map(
                    (step) =>
                      step.started -
                      step.completed -
                      step.running -
                      step.incident -
                      step.suspended -
                      step.failed -
                      step.rejected,
                  ),
                ),
              ],
            }}
          />
        )}
      </Loaded>
    </Section>
  );
}

const UNITS: [seconds: number, name: string][] = [
  [86_400, "d"],
  [3600, "h"],
  [60, "min"],
  [1, "s"],
];

export function Duration({ scope }: { scope: Scope }) {
  const query = useFigure<Schemas["Volume"]>(scope, "volume");
  return (
    <Section title="Duration" note="Time to complete, by when the case started">
      <Loaded query={query}>
        {(volume) => {
          if (volume.mean === null) return <Empty icon={IconClock} title="No case has completed yet" />;
          const longest = Math.max(...volume.steps.map((step) => step.longest ?? 0));
          const [size, unit] = UNITS.find(([seconds]) => longest >= 2 * seconds) ?? UNITS[3];
          const inUnits = (figure: "mean" | "longest") =>
            volume.steps.map((step) => step[figure] && step[figure] / size);
          return (
            <Chart
              label={`Cases take ${duration(volume.mean)} on average, and ${duration(longest)} at most.`}
              option={{
                legend: {},
                tooltip: {
                  trigger: "axis",
                  valueFormatter: (value: unknown) => (typeof value === "number" ? duration(value * size) : "–"),
                },
                xAxis: timeAxis(volume),
                yAxis: { type: "value", axisLabel: { formatter: `{value} ${unit}` } },
                series: [
                  { name: "Mean", type: "bar", data: inUnits("mean") },
                  {
                    name: "Longest",
                    type: "line",
                    symbol: "circle",
                    symbolSize: 6,
                    lineStyle: { width: 1.5 },
                    data: inUnits("longest"),
                  },
                ],
              }}
            />
          );
        }}
      </Loaded>
    </Section>
  );
}

export function Incidents({ scope }: { scope: Scope }) {
  const { colors } = useMantineTheme();
  const names = useElementNames(scope.definition, scope.version);
  const query = useFigure<Schemas["IncidentFigures"]>(scope, "incidents");
  return (
    <Section title="Incidents" note="When they were raised, and their commonest causes">
      <Loaded query={query}>
        {(incidents) =>
          incidents.causes.length === 0 ? (
            <Empty icon={IconCircleCheck} title="No incident in this period" />
          ) : (
            <Stack gap={6}>
              <Chart
                height={220 - 28 * Math.min(incidents.causes.length, 3)}
                label={`Incidents each ${incidents.unit}.`}
                option={{
                  legend: {},
                  xAxis: timeAxis(incidents),
                  yAxis: { type: "value", minInterval: 1 },
                  series: [
                    bars(
                      "Resolved",
                      colors.gray[5],
                      incidents.steps.map((step) => step.raised - step.open),
                    ),
                    bars(
                      "Open",
                      colors.red[5],
                      incidents.steps.map((step) => step.open),
                    ),
                  ],
                }}
              />
              {incidents.causes.slice(0, 3).map(({ code, element, raised, open }) => (
                <Group key={`${code} ${element}`} justify="space-between" wrap="nowrap">
                  <Text size="sm" truncate>
                    <Text span ff="monospace" size="xs">
                      {code}
                    </Text>{" "}
                    at {names.get(element) ?? element}
                  </Text>
                  <Group gap="xs" wrap="nowrap" flex="none">
                    {open > 0 && (
                      <Anchor
                        component={Link}
                        to={casesLink(scope, { status: "incident", waiting: element })}
                        size="sm"
                      >
                        {count(open)} open
                      </Anchor>
                    )}
                    <Text size="sm" c="dimmed">
                      {count(raised)} raised
                    </Text>
                  </Group>
                </Group>
              ))}
            </Stack>
          )
        }
      </Loaded>
    </Section>
  );
}
