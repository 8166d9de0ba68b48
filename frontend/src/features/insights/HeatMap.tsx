import { Anchor, Box, Group, SegmentedControl, Text } from "@mantine/core";
import { Suspense, useMemo } from "react";
import { Link } from "react-router";

import type { Schemas } from "../../api/client";
import { count, duration, Loaded, Loading, plural, Section, useUrlState } from "../../ui";
import { BpmnDiagram } from "../bpmn";
import { CmmnDiagram } from "../cmmn";
import { casesLink, percent, type Scope, useFigure } from "./figures";

const MEASURES = [
  { value: "count", label: "By count" },
  { value: "time", label: "By time" },
];

type Heat = Schemas["Heat"];

export function HeatMap({ scope }: { scope: Scope }) {
  const [url, setUrl] = useUrlState();
  const query = useFigure<Heat>(scope, "heat");
  const started = useFigure<Schemas["Volume"]>(scope, "volume").data?.started ?? 0;
  const byTime = url.heat === "time";
  const sampled = query.data?.sampled ?? 0;
  const over = query.data?.counting
    ? `${count(sampled)} of ${plural(started, "case")} while the rest are read`
    : plural(sampled, "case");
  return (
    <Section
      title="Heat map"
      note={
        query.data &&
        `${byTime ? "Mean time at each step" : "Visits to each step"}, over ${over}, on version ${query.data.version}`
      }
      flush
      actions={
        <SegmentedControl
          aria-label="Heat"
          size="xs"
          data={MEASURES}
          value={byTime ? "time" : "count"}
          onChange={(heat) => setUrl({ heat })}
        />
      }
    >
      <Loaded query={query}>{(heat) => <Drawn heat={heat} scope={scope} byTime={byTime} />}</Loaded>
    </Section>
  );
}

function Drawn({ heat, scope, byTime }: { heat: Heat; scope: Scope; byTime: boolean }) {
  const [url, setUrl] = useUrlState();
  const shading = useMemo(() => {
    const measured = heat.elements
      .map((row) => ({ ...row, value: (byTime ? row.seconds : row.visits) ?? 0 }))
      .filter(({ value }) => value > 0);
    // A shaded stage or sub-process would drown out what lies inside it.
    const shaded = measured.filter(({ holds }) => !holds);
    const most = Math.max(...shaded.map(({ value }) => value));
    return {
      heat: Object.fromEntries(shaded.map(({ element, value }) => [element, value / most])),
      badges: Object.fromEntries(
        measured.map(({ element, value }) => [element, byTime ? duration(value) : count(value)]),
      ),
    };
  }, [heat, byTime]);
  const Diagram = heat.kind === "case" ? CmmnDiagram : BpmnDiagram;
  const chosen = heat.elements.find((row) => row.element === url.element);
  return (
    <>
      <Box h={heat.kind === "case" ? 540 : 380} pos="relative">
        <Suspense fallback={<Loading />}>
          <Diagram xml={heat.xml} {...shading} selected={url.element} onSelect={(element) => setUrl({ element })} />
        </Suspense>
      </Box>
      <Group px="md" py="xs" justify="space-between" style={{ borderTop: "1px solid var(--line)" }}>
        <Text size="sm" c={chosen ? undefined : "dimmed"} role="status">
          {chosen
            ? `${chosen.name}: reached by ${percent(chosen.cases, heat.sampled)} of cases, ${plural(chosen.visits, "visit")}${chosen.seconds ? `, ${duration(chosen.seconds)} each on average` : ""}.`
            : "Select a step for its figures."}
        </Text>
        {chosen && (
          <Anchor component={Link} to={casesLink(scope, { waiting: chosen.element })} size="sm">
            Cases waiting here
          </Anchor>
        )}
      </Group>
    </>
  );
}
