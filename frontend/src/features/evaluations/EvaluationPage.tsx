import { Alert, Anchor, Badge, Button, SimpleGrid, Table } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { Link, useParams } from "react-router";

import { api } from "../../api/client";
import { useAction } from "../../api/queries";
import { useUser } from "../../api/session";
import { count, Empty, ListTable, Loaded, Page, plural, Section, Stat, Time } from "../../ui";
import { Agreement, percent, segmentName } from "../scorecards";
import { Cases } from "./Cases";
import { Comparison } from "./Comparison";
import { Progress } from "./Progress";
import { queryOf, type Report, statusOf } from "./runs";

export default function EvaluationPage() {
  const { id } = useParams();
  const query = useQuery({
    queryKey: ["evaluations", id],
    queryFn: () => api.get<Report>(`/evaluations/${id}`),
    refetchInterval: ({ state: { data } }) => data?.status === "running" && (data.shadow ? 5000 : 1500),
  });
  return <Loaded query={query}>{(run) => <Shown run={run} />}</Loaded>;
}

function Shown({ run }: { run: Report }) {
  const stop = useAction(() => api.post(`/evaluations/${run.id}/cancel`), { refresh: ["evaluations"] });
  const [[status, color], running] = [statusOf(run), run.status === "running"];
  const mayStop = useUser().may("RUN_BACKTESTS") && running && !run.proposal;
  const description = (
    <>
      <Anchor component={Link} to={`/insights/evaluations?${queryOf(run)}`} inherit underline="always">
        Evaluations
      </Anchor>
      {` · ${run.agent} on ${run.model}, version ${run.version.slice(0, 7)} · started by ${run.by} `}
      <Time value={run.created_at} />
    </>
  );
  const actions = (
    <>
      <Badge color={color}>{status}</Badge>
      {run.proposal && (
        <Button component={Link} to={`/proposals/${run.proposal}`} variant="default">
          Open proposal {run.proposal}
        </Button>
      )}
      {mayStop && (
        <Button variant="default" loading={stop.isPending} onClick={() => stop.mutate()}>
          Stop
        </Button>
      )}
    </>
  );
  return (
    <Page title={`${run.shadow ? "Shadow" : "Evaluation"} of ${run.name}`} {...{ description, actions }}>
      {running && !run.shadow && <Progress run={run} />}
      {run.outdated && (
        <Alert color="yellow">
          The models have changed since it began, so publishing them now would give another agent version
          {run.shadow && ", which does not get this record"}.
        </Alert>
      )}
      {run.error && (
        <Alert color="red" title={`${plural(run.progress.errors, "case")} could not be run`}>
          {run.error}
        </Alert>
      )}
      <Totals run={run} />
      {run.record.length > 0 && <Record run={run} />}
      <Section title="Beside today's agent" note="Agreement with the same reviews" flush>
        {run.comparison.draft.reviewed ? (
          <Comparison run={run} />
        ) : (
          <Empty title="No case has been compared yet">
            {run.shadow && running && "The shadow answers each new case. Its answer shows here after the review."}
          </Empty>
        )}
      </Section>
      {run.comparison.draft.reviewed > 0 && <Cases run={run} />}
    </Page>
  );
}

function Totals({ run: { comparison, progress, tokens_used, token_cap, shadow } }: { run: Report }) {
  const { draft, today, newly_wrong, newly_right } = comparison;
  const share = ({ agreed, reviewed }: typeof draft) => (reviewed ? percent(agreed / reviewed) : "–");
  const others = Object.entries({
    "not run": progress.pending + progress.errors,
    "not yet reviewed": progress.unreviewed,
    "reviewed before it answered": progress.late,
    "passed without a person": progress.passed,
    erased: progress.erased,
  }).flatMap(([what, cases]) => (cases ? `${count(cases)} ${what}` : []));
  return (
    <SimpleGrid cols={{ base: 2, md: 4 }}>
      <Stat label="The draft's agreement" value={share(draft)} note={`Today ${share(today)}`} />
      <Stat label="Newly wrong" value={count(newly_wrong)} note={`${count(newly_right)} newly right`} />
      <Stat
        label="Cases compared"
        value={count(draft.reviewed)}
        note={others.length ? `Also ${others.join(", ")}` : shadow ? "Since it began" : "The newest reviews"}
      />
      <Stat label="Tokens spent" value={count(tokens_used)} note={`The cap is ${count(token_cap)}`} />
    </SimpleGrid>
  );
}

function Record({ run: { record, threshold, has_autonomy, published } }: { run: Report }) {
  const note =
    (published ? "It is published, with this record." : "It keeps this record when it is published unchanged.") +
    (has_autonomy ? "" : ` The task has no autonomy, so ${percent(threshold)} is assumed.`);
  return (
    <Section title="Its track record" note={note} flush>
      <ListTable minWidth={560}>
        <Table.Thead>
          <Table.Tr>
            <Table.Th>Segment</Table.Th>
            <Table.Th>Agreement</Table.Th>
            <Table.Th>Autonomy</Table.Th>
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {record.map(({ needed, ...each }) => (
            <Table.Tr key={each.key}>
              <Table.Td style={{ overflowWrap: "anywhere" }}>{segmentName(each)}</Table.Td>
              <Table.Td>
                <Agreement of={each} threshold={threshold} />
              </Table.Td>
              <Table.Td>
                {needed === 0 && <Badge color="green">Earned</Badge>}
                {needed === null && "Out of reach"}
                {needed ? `Needs ${plural(needed, "more agreeing review")}` : ""}
              </Table.Td>
            </Table.Tr>
          ))}
        </Table.Tbody>
      </ListTable>
    </Section>
  );
}
