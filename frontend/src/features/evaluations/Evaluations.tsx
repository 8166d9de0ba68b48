import { Anchor, Badge, NativeSelect, Table, Text } from "@mantine/core";
import { IconFlask } from "@tabler/icons-react";
import { Link } from "react-router";

import { useList } from "../../api/queries";
import { useUser } from "../../api/session";
import { count, Empty, ListStates, ListTable, Loaded, Page, Section, Time, useUrlState } from "../../ui";
import { NewEvaluation } from "./NewEvaluation";
import { queryOf, type Run, statusOf, useSteps } from "./runs";

export default function Evaluations() {
  const [url, setUrl] = useUrlState();
  const [steps, mayRun] = [useSteps(), useUser().may("RUN_BACKTESTS")];
  const all = steps.data?.results ?? [];
  const place = url.definition && url.element ? { definition: url.definition, element: url.element } : all.at(0);
  const step = place && all.find((each) => `${queryOf(each)}` === `${queryOf(place)}`);
  const description = place && (
    <>
      <Anchor component={Link} to={`/insights/scorecards?${queryOf(place)}`} inherit underline="always">
        Scorecard
      </Anchor>
      {step && ` · ${step.name} in ${step.title} · the agent ${step.agent}`}
    </>
  );
  const choice = all.length > 1 && step && (
    <NativeSelect
      aria-label="Agent step"
      maw={320}
      data={all.map((each) => ({ value: `${queryOf(each)}`, label: `${each.title}: ${each.name}` }))}
      value={`${queryOf(step)}`}
      onChange={(event) => setUrl(Object.fromEntries(new URLSearchParams(event.target.value)))}
    />
  );
  return (
    <Page title="Evaluations and shadows" description={description} actions={choice}>
      <Loaded query={steps}>
        {() => (
          <>
            {step && mayRun && <NewEvaluation key={`${queryOf(step)}`} step={step} />}
            {place ? (
              <Runs definition={place.definition} element={place.element} />
            ) : (
              <Empty icon={IconFlask} title="No published task reviews an agent step">
                In the modeler, select a person's task and choose the agent step that it reviews.
              </Empty>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Runs(place: { definition: string; element: string }) {
  const list = useList<Run>("evaluations", "/evaluations", place);
  return (
    <Section title="What has been tried" flush>
      <ListStates list={list} empty={<Empty icon={IconFlask} title="Nothing has been tried at this step" />}>
        <ListTable minWidth={640}>
          <Table.Thead>
            <Table.Tr>
              <Table.Th>Run</Table.Th>
              <Table.Th>Status</Table.Th>
              <Table.Th ta="right">Tokens</Table.Th>
              <Table.Th>Started</Table.Th>
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {list.rows.map((run) => (
              <Table.Tr key={run.id}>
                <Table.Td>
                  <Anchor component={Link} to={`/insights/evaluations/${run.id}`} size="sm">
                    {run.shadow ? "Shadow" : "Evaluation"} {run.id}
                    {run.proposal && `, for proposal ${run.proposal}`}
                  </Anchor>
                  <Text size="xs" c="dimmed">
                    {run.model}, version {run.version.slice(0, 7)}
                  </Text>
                </Table.Td>
                <Table.Td>
                  <Badge color={statusOf(run)[1]}>{statusOf(run)[0]}</Badge>
                </Table.Td>
                <Table.Td ta="right">{count(run.tokens_used)}</Table.Td>
                <Table.Td>
                  <Time value={run.created_at} /> by {run.by}
                </Table.Td>
              </Table.Tr>
            ))}
          </Table.Tbody>
        </ListTable>
      </ListStates>
    </Section>
  );
}
