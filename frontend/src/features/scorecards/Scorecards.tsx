import { Anchor, Button, Table, Text } from "@mantine/core";
import { IconUserCheck } from "@tabler/icons-react";
import { Link } from "react-router";

import type { Page as Listed, Schemas } from "../../api/client";
import { count, Empty, ListTable, Loaded, Page, Section, useUrlState } from "../../ui";
import { Agreement } from "./Agreement";
import { useFigure } from "./figures";
import { Scorecard } from "./Scorecard";

export default function Scorecards() {
  const [{ definition, element, segment, version }] = useUrlState();
  if (!definition || !element) return <Steps />;
  const scope = { definition, element, segment_key: segment, agent_version: version };
  return <Scorecard key={`${definition} ${element}`} scope={scope} />;
}

function Steps() {
  const steps = useFigure<Listed<Schemas["ScoredStep"]>>("steps", {});
  const models = (
    <Button component={Link} to="/models" variant="default">
      Go to Models
    </Button>
  );
  return (
    <Page title="Scorecards" description="How often people agree with each agent step">
      <Section flush>
        <Loaded query={steps} rows={3}>
          {({ results }) =>
            results.length ? (
              <ListTable minWidth={640}>
                <Table.Thead>
                  <Table.Tr>
                    <Table.Th>Step</Table.Th>
                    <Table.Th>Agreement</Table.Th>
                    <Table.Th ta="right">Answers</Table.Th>
                    <Table.Th ta="right">Passed alone</Table.Th>
                  </Table.Tr>
                </Table.Thead>
                <Table.Tbody>
                  {results.map(({ definition, element, ...step }) => (
                    <Table.Tr key={`${definition} ${element}`}>
                      <Table.Td>
                        <Anchor component={Link} to={`?${new URLSearchParams({ definition, element })}`} size="sm">
                          {step.name}
                        </Anchor>
                        <Text size="xs" c="dimmed">
                          {step.title}
                        </Text>
                      </Table.Td>
                      <Table.Td>
                        <Agreement of={step} />
                      </Table.Td>
                      <Table.Td ta="right">{count(step.answers)}</Table.Td>
                      <Table.Td ta="right">{count(step.alone)}</Table.Td>
                    </Table.Tr>
                  ))}
                </Table.Tbody>
              </ListTable>
            ) : (
              <Empty icon={IconUserCheck} title="No agent's answer has come up for review" action={models}>
                In the modeler, select a person's task and choose the agent step that it reviews.
              </Empty>
            )
          }
        </Loaded>
      </Section>
    </Page>
  );
}
