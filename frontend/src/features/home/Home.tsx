import { Anchor, Box, Button, Grid, Group, SimpleGrid, Stack, Text } from "@mantine/core";
import { IconChecks, IconListDetails, IconPlus } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Link } from "react-router";

import type { Page as Listed, Schemas } from "../../api/client";
import { useGet } from "../../api/queries";
import { useUser } from "../../api/session";
import type { Case, Task } from "../../api/types";
import { CaseStatus, count, Empty, Loaded, Page, plural, reference, RowLink, Section, Stat, Time } from "../../ui";
import { EndingCalendars } from "../calendars";
import { StartableList, TaskBadges, useCounts } from "../inbox";
import { CallsStopped } from "../operate";
import { GoalButton } from "../plans";
import { WaitingProposals } from "../proposals";
import { PinnedReports } from "../reports";
import { PasswordOffer } from "../signin";
import { FirstCase } from "./FirstCase";

const SHOWN = 6;

function greeting(): string {
  const hour = new Date().getHours();
  return hour < 5 || hour >= 18 ? "Good evening" : hour < 12 ? "Good morning" : "Good afternoon";
}

export default function Home() {
  const user = useUser();
  const works = user.can("participant", "modeler", "operator");
  const oversees = user.can("modeler", "operator", "auditor");
  const counts = useCounts().data;
  const activity = useGet<Listed<Schemas["Activity"]>>("cases", oversees ? "/insights" : null, { days: 1 }).data
    ?.results;
  const total = (figure: "started" | "running" | "incidents") => activity?.reduce((sum, row) => sum + row[figure], 0);
  const waiting = counts?.open
    ? `${plural(counts.open, "task is", "tasks are")} waiting for you.`
    : "Nothing is waiting for you.";
  return (
    <Page
      title={`${greeting()}, ${user.name.split(" ")[0] || user.username}`}
      description={
        works ? (counts ? waiting : "\u00a0") : "Open any case to see who decided what, and to check its record."
      }
      actions={
        works && (
          <>
            <GoalButton />
            <Button component={Link} to="/start" leftSection={<IconPlus size={16} />}>
              Start a case
            </Button>
          </>
        )
      }
    >
      <PasswordOffer />
      {user.can("operator") && <CallsStopped />}
      {user.can("modeler") && <EndingCalendars />}
      {works && <FirstCase />}
      <WaitingProposals />
      <SimpleGrid cols={{ base: 2, sm: works && oversees ? 4 : 3 }}>
        {works && <Figure to="/inbox" label="Tasks to do" value={counts?.open} />}
        {works && <Figure to="/inbox?only=overdue" label="Overdue" value={counts?.overdue} alarming />}
        {!oversees && <Figure to="/inbox?view=mine" label="Assigned to you" value={counts?.mine} />}
        {!works && <Figure to="/cases" label="Started in the last day" value={total("started")} />}
        {oversees && <Figure to="/cases?status=running" label="Running cases" value={total("running")} />}
        {oversees && (
          <Figure
            to={user.can("operator") ? "/incidents" : "/cases?status=incident"}
            label="Cases with an incident"
            value={total("incidents")}
            alarming
          />
        )}
      </SimpleGrid>
      <PinnedReports />
      <Grid>
        <Grid.Col span={{ base: 12, md: 7 }}>
          <Stack>
            {works ? <Tasks /> : <CaseList title="Recently completed" query={{ status: "completed" }} />}
            {oversees && !!total("incidents") && (
              <CaseList title="Stopped by an incident" query={{ status: "incident" }} />
            )}
          </Stack>
        </Grid.Col>
        <Grid.Col span={{ base: 12, md: 5 }}>
          <Stack>
            {works && (
              <Section title="Start" flush actions={<More to="/start">All processes</More>}>
                <StartableList most={4} />
              </Section>
            )}
            <CaseList title="Recent cases" query={{}} />
          </Stack>
        </Grid.Col>
      </Grid>
    </Page>
  );
}

function More({ to, children }: { to: string; children: ReactNode }) {
  return (
    <Anchor component={Link} to={to} size="sm">
      {children}
    </Anchor>
  );
}

function Figure({
  to,
  label,
  value,
  alarming,
}: {
  to: string;
  label: string;
  value: number | undefined;
  alarming?: boolean;
}) {
  return (
    <Anchor component={Link} to={to} underline="never">
      <Stat
        label={label}
        value={value === undefined ? "–" : count(value)}
        color={alarming && value ? "var(--mantine-color-error)" : undefined}
      />
    </Anchor>
  );
}

function Line({ title, note, children }: { title: string; note: ReactNode; children: ReactNode }) {
  return (
    <Group justify="space-between" gap={6}>
      <Box miw={0} flex="1 1 180px">
        <Text size="sm" fw={540} lineClamp={3}>
          {title}
        </Text>
        <Text size="xs" c="dimmed" truncate>
          {note}
        </Text>
      </Box>
      <Group gap={5}>{children}</Group>
    </Group>
  );
}

function Tasks() {
  const tasks = useGet<Listed<Task>>("tasks", "/tasks", {
    view: "open",
    everywhere: true,
    sort: "due",
    limit: SHOWN + 2,
  });
  return (
    <Section title="Needs you now" flush actions={<More to="/inbox">Open the inbox</More>}>
      <Loaded query={tasks} rows={3}>
        {({ results }) =>
          results.length === 0 ? (
            <Empty icon={IconChecks} title="You are up to date">
              Tasks for you and your groups appear here, the soonest due first.
            </Empty>
          ) : (
            results.map((task) => (
              <RowLink key={task.id} to={`/inbox/${task.id}`} workspace={task.workspace}>
                <Line title={task.title} note={[task.case_name, task.business_key].filter(Boolean).join(" · ")}>
                  <TaskBadges task={task} />
                </Line>
              </RowLink>
            ))
          )
        }
      </Loaded>
    </Section>
  );
}

function CaseList({ title, query }: { title: string; query: Record<string, string> }) {
  const cases = useGet<Listed<Case>>("cases", "/cases", { ...query, brief: true, limit: SHOWN });
  return (
    <Section title={title} flush actions={<More to={`/cases?${new URLSearchParams(query)}`}>See all</More>}>
      <Loaded query={cases} rows={3}>
        {({ results }) =>
          results.length === 0 ? (
            <Empty icon={IconListDetails} title="No cases yet" />
          ) : (
            results.map((row) => (
              <RowLink key={row.id} to={`/cases/${row.id}`}>
                <Line
                  title={`${row.name} ${reference(row)}`}
                  note={
                    <>
                      {row.starter || "Started"} · <Time value={row.started_at} />
                    </>
                  }
                >
                  <CaseStatus row={row} />
                </Line>
              </RowLink>
            ))
          )
        }
      </Loaded>
    </Section>
  );
}
