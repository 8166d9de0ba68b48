import { Alert, Badge, Button, Group, Loader, Stack, Text } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import { Link, useParams } from "react-router";

import type { Page as Listed } from "../../api/client";
import { useGet } from "../../api/queries";
import type { Case, Task } from "../../api/types";
import { CaseStatus, Empty, Loaded, Page, Section } from "../../ui";
import { type Plan, usePlan } from "./plan";
import { DraftButton, ExportMenu } from "./PlanMenu";
import { PlanView } from "./PlanView";
import { Verdict } from "./Verdict";

/** What the case's status leaves unsaid. */
const STAGES: Record<string, string> = {
  writing: "Being written",
  confirming: "Waiting for approval",
  invalid: "No valid plan",
};

export default function PlanPage() {
  const { id = "" } = useParams();
  return <Loaded query={usePlan(id)}>{(plan) => <Shown id={id} plan={plan} />}</Loaded>;
}

function Shown({ id, plan }: { id: string; plan: Plan }) {
  const mine = useGet<Listed<Task>>("tasks", "/tasks", { case: id, view: "open" }).data?.results ?? [];
  const toDo = mine.find((task) => task.id !== plan.task);
  const of = useGet<Case>("cases", `/cases/${id}`).data;
  const writing = plan.stage === "writing" && plan.incidents.length === 0 && !of?.held_by;
  return (
    <Page
      title={plan.title}
      description={
        <>
          <Group component="span" display="inline-flex" gap={6} mr={8}>
            {of && <CaseStatus row={of} />}
            {STAGES[plan.stage] && <Badge color="gray">{STAGES[plan.stage]}</Badge>}
          </Group>
          {plan.round > 0 && plan.objective}
        </>
      }
      actions={
        <>
          {toDo && (
            <Button component={Link} to={`/inbox/${toDo.id}`}>
              Do your task
            </Button>
          )}
          <Button component={Link} to={`/cases/${id}`} variant="default">
            Open the case
          </Button>
          <ExportMenu id={id} planned={plan.round > 0} />
          {plan.round > 0 && <DraftButton id={id} />}
        </>
      }
    >
      {of?.held_by && <Alert color="yellow">Nothing moves, because {of.held_by}.</Alert>}
      {plan.incidents.slice(0, 3).map((message, index) => (
        <Alert key={index} color="red" title="The plan waits on an incident" icon={<IconAlertTriangle size={18} />}>
          {message}
        </Alert>
      ))}
      {writing && (
        <Section>
          <Group role="status" justify="center" py={plan.round ? 0 : 64}>
            <Loader size="sm" color="violet" />
            <Text size="sm">The agent is {plan.round ? "revising" : "writing"} the plan.</Text>
          </Group>
        </Section>
      )}
      {plan.stage === "invalid" && (
        <Section>
          <Empty icon={IconAlertTriangle} color="red" title="The agent wrote no valid plan">
            <Stack gap={2}>
              {plan.problems.map((problem) => (
                <span key={problem}>{problem}</span>
              ))}
            </Stack>
          </Empty>
        </Section>
      )}
      {plan.round > 0 && (
        <PlanView
          caseId={id}
          plan={plan}
          decision={
            plan.task &&
            mine.some((task) => task.id === plan.task) && <Verdict key={plan.task} task={plan.task} plan={plan} />
          }
        />
      )}
    </Page>
  );
}
