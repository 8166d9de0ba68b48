import { Anchor, Box, Button, Group, SimpleGrid } from "@mantine/core";
import { IconSearch } from "@tabler/icons-react";
import { lazy, Suspense } from "react";
import { Link } from "react-router";

import { api, type Schemas } from "../../api/client";
import { useAction } from "../../api/queries";
import { Empty, Loaded, Section } from "../../ui";
import { useFollowed } from "./Follow";
import { periodInWords, type Report, useReading, useReport } from "./report";
import { ReportTable } from "./ReportTable";

const ReportChart = lazy(() => import("./ReportChart"));

function Brief({ report, asked, chart }: { report: Report; asked: string; chart: string | null }) {
  const reading = useReading(report, asked);
  const measure = reading.drawn(chart);
  if (!report.totals[0]) return <Empty icon={IconSearch} title="No case matches" />;
  return (
    <>
      {reading.heading && (
        <Box px="md" pt="xs">
          <Suspense>
            <ReportChart reading={reading} measure={measure} currency={report.totals[0].currency} brief />
          </Suspense>
        </Box>
      )}
      <ReportTable
        reading={reading}
        measures={[...new Set([reading.measures[0]!, measure])]}
        most={report.per ? 0 : 4}
      />
    </>
  );
}

function Card({ followed: { view, name, query } }: { followed: Schemas["FollowedReport"] }) {
  const search = new URLSearchParams(query);
  const answer = useReport(search);
  const unpin = useAction(() => api.patch(`/views/${view}/following`, { pinned: false }), { refresh: ["views"] });
  const period = answer.data && periodInWords(answer.data.report);
  const actions = (
    <Group gap="xs">
      <Button variant="subtle" size="compact-sm" aria-label={`Unpin ${name}`} onClick={() => unpin.mutate()}>
        Unpin
      </Button>
      <Anchor component={Link} to={`/reports?${search}`} size="sm" aria-label={`Open ${name}`}>
        Open
      </Anchor>
    </Group>
  );
  const note = period && `Cases that ${search.get("dated") ?? "started"} ${period}`;
  return (
    <Section title={name} note={note} actions={actions} flush>
      <Loaded query={answer} rows={3}>
        {(data) => <Brief {...data} chart={search.get("chart")} />}
      </Loaded>
    </Section>
  );
}

export function PinnedReports() {
  const pinned = useFollowed().filter((each) => each.pinned);
  if (pinned.length === 0) return null;
  return (
    <SimpleGrid cols={{ base: 1, md: Math.min(pinned.length, 2) }}>
      {pinned.map((each) => (
        <Card key={each.view} followed={each} />
      ))}
    </SimpleGrid>
  );
}
