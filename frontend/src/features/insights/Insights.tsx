import { Button, NativeSelect, SegmentedControl, SimpleGrid } from "@mantine/core";
import { IconChartBar } from "@tabler/icons-react";
import { Link } from "react-router";

import type { Page as Listed, Schemas } from "../../api/client";
import { useGet } from "../../api/queries";
import { count, duration, Empty, Loaded, money, Page, plural, Section, Stat, useUrlState } from "../../ui";
import { Duration, Incidents, Volume } from "./charts";
import { EventLog } from "./EventLog";
import { percent, type Scope, useFigure } from "./figures";
import { HeatMap } from "./HeatMap";
import { Paths, usePaths } from "./Paths";
import { Cost, Tokens, Verdicts, Waiting } from "./rankings";
import { LatestShare } from "./Shares";

const PERIODS = [
  { value: "1", label: "Day" },
  { value: "7", label: "Week" },
  { value: "30", label: "30 days" },
  { value: "90", label: "90 days" },
  { value: "365", label: "Year" },
];

export default function Insights() {
  const [url, setUrl] = useUrlState();
  const days = Number(url.days) || 30;
  const activity = useGet<Listed<Schemas["Activity"]>>("insights", "/insights", { days });
  const rows = activity.data?.results ?? [];
  const definition = url.definition ?? rows[0]?.definition;
  const chosen = rows.find((row) => row.definition === definition);
  const options = [
    ...(chosen || !definition ? [] : [definition]),
    ...new Map(rows.map((row) => [row.definition, { value: row.definition, label: row.name }])).values(),
  ];
  const versions = Array.from({ length: chosen?.latest ?? 0 }, (_, index) => ({
    value: String(index + 1),
    label: `Version ${index + 1}`,
  })).reverse();

  const scope = definition ? { definition, days, version: Number(url.version) || undefined } : undefined;
  const choices = (
    <>
      {definition && (
        <>
          <NativeSelect
            aria-label="Definition"
            maw={280}
            data={options}
            value={definition}
            onChange={(event) => setUrl({ definition: event.target.value, version: null, element: null })}
          />
          <NativeSelect
            aria-label="Version"
            data={[{ value: "", label: "All versions" }, ...versions]}
            value={url.version ?? ""}
            onChange={(event) => setUrl({ definition, version: event.target.value })}
          />
        </>
      )}
      <SegmentedControl
        aria-label="Period"
        data={PERIODS}
        value={String(days)}
        onChange={(value) => setUrl({ days: value })}
      />
      <Button component={Link} to="/insights/scorecards" variant="default">
        Scorecards
      </Button>
      {scope && <EventLog scope={scope} />}
    </>
  );
  const nothing = (
    <Section>
      <Empty
        icon={IconChartBar}
        title="No case started in this period"
        action={
          <Button component={Link} to="/cases" variant="default">
            Go to Cases
          </Button>
        }
      >
        Once cases run, this page shows where they go, how long they take and what their agents cost.
      </Empty>
    </Section>
  );
  return (
    <Page title="Insights" actions={choices}>
      {scope ? <Figures scope={scope} /> : <Loaded query={activity}>{() => nothing}</Loaded>}
    </Page>
  );
}

function costNote({ total, currency, unpriced_turns }: Schemas["Cost"], cases?: number): string {
  if (total === null) return "Gate priced no call of these cases";
  if (unpriced_turns) return `Without ${plural(unpriced_turns, "turn")} that Gate did not price`;
  return cases ? `${money(Number(String(total)) / cases, currency)} a case` : "";
}

/** Only a no to an agent's own call rejects its proposal. In a later task, a no may be what the agent advised. */
function Rejections({ verdicts }: { verdicts?: Schemas["VerdictTally"][] }) {
  const ofCalls = verdicts?.filter(({ purpose }) => purpose !== "task") ?? [];
  const rows = ofCalls.length ? ofCalls : (verdicts ?? []);
  const sum = (name: "decided" | "rejected") => rows.reduce((total, row) => total + row[name], 0);
  const [decided, rejected] = [sum("decided"), sum("rejected")];
  const share = `${count(rejected)} of ${count(decided)}`;
  return (
    <Stat
      label={ofCalls.length ? "Agent proposals rejected" : "Approvals refused"}
      value={decided ? percent(rejected, decided) : "–"}
      note={
        verdicts &&
        (!decided
          ? "None after an agent's work"
          : ofCalls.length
            ? `${share} calls put to a person`
            : `${share}, whatever the agent advised`)
      }
    />
  );
}

function Figures({ scope }: { scope: Scope }) {
  const volume = useFigure<Schemas["Volume"]>(scope, "volume").data;
  const causes = useFigure<Schemas["IncidentFigures"]>(scope, "incidents").data?.steps;
  const verdicts = useFigure<Listed<Schemas["VerdictTally"]>>(scope, "verdicts").data?.results;
  const [raised, open] = (["raised", "open"] as const).map((name) => causes?.reduce((sum, row) => sum + row[name], 0));
  const cost = useFigure<Schemas["Cost"]>(scope, "cost").data;
  const taken = usePaths(scope).query.data;
  return (
    <>
      <LatestShare scope={scope} />
      <SimpleGrid cols={{ base: 2, sm: 3, lg: 6 }}>
        <Stat
          label="Cases started"
          value={volume ? count(volume.started) : "–"}
          note={volume && `${count(volume.completed)} completed, ${count(volume.running)} running`}
        />
        <Stat
          label="Mean time to complete"
          value={typeof volume?.mean === "number" ? duration(volume.mean) : "–"}
          note="From start to end, waiting included"
        />
        <Stat
          label="Needed no person"
          value={taken?.finished ? percent(taken.unattended, taken.finished) : "–"}
          note={
            taken &&
            `${count(taken.unattended)} of ${plural(taken.finished, "finished case")}${taken.counting ? " read so far" : ""}`
          }
        />
        <Stat
          label="Incidents"
          value={raised === undefined ? "–" : count(raised)}
          note={open !== undefined && (open ? `${count(open)} still open` : "None open")}
        />
        <Stat
          label="Cost of calls"
          value={cost && cost.total !== null ? money(cost.total, cost.currency) : "–"}
          note={cost && costNote(cost, volume?.started)}
        />
        <Rejections verdicts={verdicts} />
      </SimpleGrid>
      <HeatMap scope={scope} />
      <Paths scope={scope} />
      <SimpleGrid cols={{ base: 1, md: 3 }}>
        <Volume scope={scope} />
        <Duration scope={scope} />
        <Incidents scope={scope} />
      </SimpleGrid>
      <SimpleGrid cols={{ base: 1, sm: 2, lg: 4 }}>
        <Waiting scope={scope} />
        <Tokens scope={scope} />
        <Cost scope={scope} />
        <Verdicts scope={scope} />
      </SimpleGrid>
    </>
  );
}
