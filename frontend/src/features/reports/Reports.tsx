import { Button, Group, NativeSelect, Stack } from "@mantine/core";
import { IconSearch } from "@tabler/icons-react";
import { useState } from "react";
import { Link, useSearchParams } from "react-router";

import { Empty, Loaded, Page, Section, useUrlState } from "../../ui";
import { CaseFilters, Export } from "../cases";
import { AddFilter, FilterChips, SavedViews, useColumns } from "../lists";
import { Follow } from "./Follow";
import { Question } from "./Question";
import { asQuery, periodInWords, type Report, useReading, useReport } from "./report";
import ReportChart from "./ReportChart";
import { ReportTable } from "./ReportTable";

export default function Reports() {
  const [search] = useSearchParams();
  const answer = useReport(search);
  const columns = useColumns([]);
  return (
    <Page
      title="Reports"
      description="Counts and sums of the cases that you may see. Select a figure to open its cases."
      actions={
        <>
          {search.size > 0 && (
            <Button variant="subtle" px="xs" component={Link} to="/reports">
              Start over
            </Button>
          )}
          <Export path="/reports" name="report" query={asQuery(search)} />
          <Follow />
        </>
      }
    >
      <Question fields={columns.all} />
      <CaseFilters statusAs="state" />
      <Group gap={6} my={-4}>
        <SavedViews list="reports" />
        <AddFilter columns={columns} />
        <FilterChips columns={columns} />
      </Group>
      <Stack aria-busy={answer.isPlaceholderData} opacity={answer.isPlaceholderData ? 0.6 : 1}>
        <Loaded query={answer}>{(data) => <Answer {...data} />}</Loaded>
      </Stack>
    </Page>
  );
}

function Answer({ report, asked }: { report: Report; asked: string }) {
  const [url, setUrl] = useUrlState();
  const reading = useReading(report, asked);
  const [chosen, setChosen] = useState<string>();
  const total = report.totals.find(({ currency }) => (currency ?? "") === chosen) ?? report.totals[0];
  const measure = reading.drawn(url.chart);
  const period = periodInWords(report);
  if (!total)
    return (
      <Section>
        <Empty icon={IconSearch} title="No case matches" />
      </Section>
    );
  const choices = (
    <Group gap="xs">
      {report.totals.length > 1 && (
        <NativeSelect
          aria-label="Currency of the chart"
          size="xs"
          data={report.totals.map(({ currency }) => ({ value: currency ?? "", label: currency ?? "No currency" }))}
          value={total.currency ?? ""}
          onChange={(event) => setChosen(event.target.value)}
        />
      )}
      <NativeSelect
        aria-label="Figure of the chart"
        size="xs"
        data={reading.measures.map(({ id, label }) => ({ value: id, label }))}
        value={measure.id}
        onChange={(event) => setUrl({ chart: event.target.value })}
      />
    </Group>
  );
  const notes = [
    period && `These cases ${url.dated ?? "started"} ${period}.`,
    url.group === "case.approver" && "A case counts for each person who approved it, and once in all.",
  ];
  return (
    <>
      {reading.heading && (
        <Section title="Chart" actions={choices}>
          <ReportChart reading={reading} measure={measure} currency={total.currency} />
        </Section>
      )}
      <Section title="Table" note={notes.filter(Boolean).join(" ")} flush>
        <ReportTable reading={reading} />
      </Section>
    </>
  );
}
