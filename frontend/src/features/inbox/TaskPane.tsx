import { Alert, Anchor, Box, Group, Stack, Text, Title } from "@mantine/core";
import { IconArrowLeft, IconInfoCircle } from "@tabler/icons-react";
import { Suspense, useEffect, useState } from "react";
import { Link, useLocation } from "react-router";

import { api } from "../../api/client";
import { isObject, toJson } from "../../api/json";
import { refresh, useGet } from "../../api/queries";
import { useUser } from "../../api/session";
import type { TaskDetail } from "../../api/types";
import { CaseFiles, Loaded, type Place, Section, Time, Variables } from "../../ui";
import { confirmsPlan, PlanReview } from "../plans";
import { Activity } from "./Activity";
import { Conclusions, Proposal, Question } from "./AgentWork";
import { Assignment } from "./Assignment";
import { Decision } from "./Decision";
import { Documents } from "./Documents";
import beside from "./Documents.module.css";
import classes from "./Inbox.module.css";
import { Outcome } from "./Outcome";
import { NextTask } from "./queue/next";
import { TaskBadges } from "./TaskRow";
import { ToApprove } from "./ToApprove";

/** A value of this many characters under another name is the same fact, and no coincidence. */
const UNMISTAKABLE = 40;

export function TaskPane({ id, next }: { id: string; next?: Place }) {
  const task = useGet<TaskDetail>("tasks", `/tasks/${id}`);
  const { search } = useLocation();
  const toMark = useUser().can("participant", "modeler", "operator") && task.data?.status === "open";
  const assignee = task.data?.assignee;
  useEffect(() => {
    // A task that could not be marked only stays unread.
    if (toMark)
      api.post(`/tasks/${id}/seen`).then(
        () => refresh("tasks"),
        () => undefined,
      );
  }, [id, toMark, assignee]);

  return (
    <Stack maw={1160} mx="auto" p={{ base: "sm", sm: 24 }} gap="md">
      <Anchor component={Link} to={`/inbox${search}`} hiddenFrom="md" size="sm" py={4}>
        <Group gap={4}>
          <IconArrowLeft size={16} /> All tasks
        </Group>
      </Anchor>
      <Loaded query={task} rows={6}>
        {(loaded) => (
          <CaseFiles value={{ id: loaded.case }}>
            <NextTask value={next}>
              <Task task={loaded} next={next} />
            </NextTask>
          </CaseFiles>
        )}
      </Loaded>
    </Stack>
  );
}

/** It is a step of the model, and not an agent's question. */
const isOwn = (task: TaskDetail) => task.purpose === "task" || task.purpose === "reapproval";

/** The variables, less those that only repeat the form or what the agent's card shows. */
function factsOf(task: TaskDetail): [string, unknown][] {
  const shown = isOwn(task) ? task.conclusions.map(({ output, text }) => output ?? text) : [];
  const { question, arguments: proposed = question && { question } } = isObject(task.details) ? task.details : {};
  const parts = shown.filter(isObject).flatMap((output) => Object.entries(output));
  return Object.entries(task.variables).filter(([name, value]) => {
    const written = toJson(value);
    const repeated =
      [...shown, proposed].some((whole) => whole && toJson(whole) === written) ||
      parts.some(([key, part]) => toJson(part) === written && (key === name || written.length > UNMISTAKABLE));
    return !repeated && !task.in_form.includes(name) && !(name in (task.approves?.values ?? {}));
  });
}

/** A closed task has an obstacle only for someone who may not see its case. */
const isWithheld = (task: TaskDetail) => task.status !== "open" && task.obstacle !== null;

function Task({ task, next }: { task: TaskDetail; next?: Place }) {
  const facts = factsOf(task);
  // The page is live, so what the person has read may be older than what it shows.
  const [seen, setSeen] = useState(task.approves?.values);
  const [wasAble] = useState(task.can.includes("complete"));
  const outcome = task.status !== "open" && <Outcome task={task} wasAble={wasAble} next={next} />;
  const title = [task.case_name, task.business_key].filter(Boolean).join(" ");
  const asked = (
    <>
      <Question task={task} />
      <ToApprove task={task} seen={seen} onSeen={() => setSeen(task.approves?.values)} />
    </>
  );
  const concluded = isOwn(task) ? <Conclusions task={task} /> : task.purpose !== "question" && <Proposal task={task} />;
  // Where the form holds the agent's answer, the form comes first.
  const formFirst = isOwn(task) && task.citations.length > 0;
  const known = !isWithheld(task) && (task.case_is_readable || facts.length > 0) && (
    <Section title="Facts" note={task.status === "open" ? undefined : "As the case stands now"}>
      <Variables values={Object.fromEntries(facts)} empty="The case holds nothing else yet." />
    </Section>
  );
  return (
    <>
      <Group justify="space-between" align="flex-start" gap="sm">
        <Box miw={260} flex={1}>
          <Title order={2} size="h1" style={{ overflowWrap: "anywhere" }}>
            {task.title}
          </Title>
          <Text size="sm" c="dimmed" mt={2}>
            {task.case_is_readable ? (
              <Anchor component={Link} to={`/cases/${task.case}`} inherit underline="always">
                {title}
              </Anchor>
            ) : (
              title
            )}
            {task.starter && ` · started by ${task.starter}`} · opened <Time value={task.created_at} />
          </Text>
          <Group gap={5} mt={8}>
            <TaskBadges task={task} />
          </Group>
        </Box>
        {task.status === "open" && <Assignment task={task} />}
      </Group>
      {task.obstacle && (
        <Alert color="gray" icon={<IconInfoCircle size={18} />} role="status">
          {task.obstacle}
        </Alert>
      )}
      {task.on_behalf_of && !task.obstacle && (
        <Alert icon={<IconInfoCircle size={18} />} role="status">
          {task.on_behalf_of} is away. You do this as their deputy, and the record will say so.
        </Alert>
      )}
      {confirmsPlan(task) ? (
        <Suspense>
          <PlanReview task={task} outcome={outcome} aside={<Activity task={task} />} />
        </Suspense>
      ) : (
        <Documents task={task}>
          {({ viewer, sources }) => (
            <div className={viewer ? beside.beside : classes.columns}>
              {viewer || (
                <Stack gap="md">
                  {asked}
                  {concluded}
                  {sources}
                  {known}
                </Stack>
              )}
              <Stack gap="md">
                {viewer && asked}
                {viewer && !formFirst && (
                  <>
                    {concluded}
                    {known}
                  </>
                )}
                {outcome || <Decision key={toJson(seen ?? null)} task={task} seen={seen} />}
                {viewer && sources}
                {viewer && formFirst && (
                  <>
                    {concluded}
                    {known}
                  </>
                )}
                <Activity task={task} />
              </Stack>
            </div>
          )}
        </Documents>
      )}
    </>
  );
}
