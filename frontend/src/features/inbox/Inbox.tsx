import { ActionIcon, Button, Center, Group, Indicator, Kbd, NativeSelect, Popover, Stack, Title } from "@mantine/core";
import { useHotkeys } from "@mantine/hooks";
import { IconAdjustmentsHorizontal, IconChecks, IconInbox, IconPlus, IconSearch } from "@tabler/icons-react";
import { Link, useLocation, useNavigate, useParams } from "react-router";

import type { Page } from "../../api/client";
import { useGet, useList } from "../../api/queries";
import { useUser } from "../../api/session";
import type { Task } from "../../api/types";
import { Empty, ListStates, SearchInput, TabLinks, useGoTo, useTitle, useUrlState } from "../../ui";
import { AddFilter, ColumnsMenu, type Field, FilterChips, SavedViews, useColumns, useConditions } from "../lists";
import { FieldHeadings } from "./FieldCells";
import classes from "./Inbox.module.css";
import { following } from "./queue/next";
import { Selectable, SelectButton, SelectionBar, useSelection } from "./queue/Selection";
import { TaskPane } from "./TaskPane";
import { TaskRow } from "./TaskRow";
import type { Startable } from "./types";
import { useCounts } from "./TaskCount";

const ONLY = [
  { value: "", label: "Every task" },
  { value: "unread", label: "Unread" },
  { value: "overdue", label: "Overdue" },
  { value: "at_risk", label: "At risk" },
  { value: "escalated", label: "Escalated" },
  { value: "due_soon", label: "Due within a day" },
  { value: "urgent", label: "High priority" },
  { value: "mentioned", label: "Mentioning me" },
  { value: "agent", label: "Approvals and proposals" },
];
const SORTS = [
  { value: "newest", label: "Newest first" },
  { value: "oldest", label: "Oldest first" },
  { value: "due", label: "Due date" },
  { value: "priority", label: "Priority" },
];

export default function Inbox() {
  useTitle("Inbox");
  const user = useUser();
  const works = user.can("participant", "modeler", "operator");
  const { taskId } = useParams();
  const { search } = useLocation();
  const navigate = useNavigate();
  const [url, setUrl] = useUrlState();
  const view = url.view ?? (works ? "open" : "all");
  const filters = {
    search: url.search,
    only: url.only,
    definition: url.definition,
    element: url.element,
    case: url.case,
    ...useConditions(),
  };
  const filtered = Object.values(filters).some(Boolean);
  const tasks = useList<Task>("tasks", "/tasks", {
    view,
    everywhere: view !== "all",
    sort: url.sort ?? "newest",
    ...filters,
  });
  const counts = useCounts().data;
  const columns = useColumns(tasks.rows);
  // Until a task is opened, the columns have the room of its pane.
  const wide = !taskId && columns.all.length > 0 && (columns.shown.length > 0 || !tasks.rows.length);

  const place = tasks.rows.findIndex((task) => task.id === taskId);
  const goTo = useGoTo();
  const placeOf = (task: Task) => ({ to: `/inbox/${task.id}${search}`, workspace: task.workspace });
  const open = (task: Task | undefined) => task && goTo(placeOf(task));
  useHotkeys([
    ["j", () => open(tasks.rows[place + 1])],
    ["k", () => open(tasks.rows[place - 1])],
  ]);
  const next = following(tasks.rows, taskId, user.username);
  const selection = useSelection(tasks);

  const tab = (name: string, label: string, count?: number) => ({
    label,
    count,
    current: view === name,
    to: `/inbox?${new URLSearchParams([...[...new URLSearchParams(search)].filter(([key]) => key !== "view"), ["view", name]])}`,
  });
  const tabs = [
    ...(works
      ? [
          tab("open", "To do", counts?.open),
          tab("mine", "Mine", counts?.mine),
          tab("groups", "My groups", counts?.groups),
          ...(counts?.snoozed || view === "snoozed" ? [tab("snoozed", "Snoozed", counts?.snoozed)] : []),
          tab("done", "Done"),
        ]
      : []),
    ...(user.can("operator", "auditor") ? [tab("all", "All")] : []),
  ];
  const start = works && (
    <Button component={Link} to="/start" variant="default" size="xs" leftSection={<IconPlus size={14} />}>
      Start a case
    </Button>
  );
  const clear = (
    <Button variant="default" size="xs" onClick={() => void navigate(`/inbox?view=${view}`)}>
      Clear the filters
    </Button>
  );
  const empty = filtered ? (
    <Empty icon={IconSearch} title="No task matches" action={clear} />
  ) : (
    <Empty icon={IconChecks} title={view === "done" ? "Nothing done yet" : "Nothing is waiting"} action={start}>
      {view === "done" ? "Tasks that you complete are listed here." : "New tasks appear here as they open."}
    </Empty>
  );

  return (
    <div className={classes.inbox} data-open={taskId} data-wide={wide || undefined}>
      <section className={classes.list} aria-label="Tasks">
        <Group justify="space-between" px="md" pt="md" pb={4}>
          <Title order={1}>Inbox</Title>
          {start}
        </Group>
        <TabLinks label="Views" tabs={tabs} inset />
        <Group gap="xs" px="md" py="xs" wrap="nowrap">
          <SearchInput label="Search tasks" value={url.search} onSearch={(text) => setUrl({ search: text })} flex={1} />
          <Filters clear={filtered && clear} fields={columns.all} />
          {works && <SelectButton selection={selection} />}
        </Group>
        <Group gap={4} px="xs" pb="xs">
          <SavedViews list="tasks" />
          <ColumnsMenu columns={columns} />
          <AddFilter columns={columns} />
          <FilterChips columns={columns} />
        </Group>
        <SelectionBar selection={selection} />
        <div className={classes.rows}>
          <FieldHeadings fields={columns.shown} />
          <ListStates list={tasks} empty={empty}>
            {tasks.rows.map((task) => (
              <Selectable key={task.id} selection={selection} task={task}>
                <TaskRow task={task} search={search} current={task.id === taskId} fields={columns.shown} />
              </Selectable>
            ))}
          </ListStates>
        </div>
      </section>
      <div className={classes.task}>
        {taskId ? (
          <TaskPane key={taskId} id={taskId} next={next && placeOf(next)} />
        ) : (
          <Center h="85%">
            <Empty icon={IconInbox} title={tasks.rows.length ? "Choose a task" : "No task is open"}>
              {tasks.rows.length > 0 && (
                <>
                  <Kbd>J</Kbd> and <Kbd>K</Kbd> move through the list.
                </>
              )}
            </Empty>
          </Center>
        )}
      </div>
    </div>
  );
}

function Filters({ clear, fields }: { clear: React.ReactNode; fields: Field[] }) {
  const [url, setUrl] = useUrlState();
  const startable = useGet<Page<Startable>>("models", "/starts").data?.results ?? [];
  const definitions = [
    { value: "", label: "Every kind of case" },
    ...startable.map(({ key, name }) => ({ value: key, label: name })),
  ];
  return (
    <Popover position="bottom-end" shadow="md" width={260} trapFocus returnFocus>
      <Indicator disabled={!(url.only || url.definition || url.element || url.case)} size={8} offset={2}>
        <Popover.Target>
          <ActionIcon variant="default" size={36} aria-label="Filter and sort">
            <IconAdjustmentsHorizontal size={18} stroke={1.7} />
          </ActionIcon>
        </Popover.Target>
      </Indicator>
      <Popover.Dropdown>
        <Stack gap="xs" pb={4}>
          <NativeSelect
            label="Show"
            data={ONLY}
            value={url.only ?? ""}
            onChange={(event) => setUrl({ only: event.target.value })}
          />
          <NativeSelect
            label="From"
            data={definitions}
            value={url.definition ?? ""}
            onChange={(event) => setUrl({ definition: event.target.value, element: null })}
          />
          <NativeSelect
            label="Sort by"
            data={[
              ...SORTS,
              ...fields.flatMap(({ name, label }) => [
                { value: `field.${name}`, label: `${label}, ascending` },
                { value: `-field.${name}`, label: `${label}, descending` },
              ]),
            ]}
            value={url.sort ?? "newest"}
            onChange={(event) => setUrl({ sort: event.target.value })}
          />
          {clear}
        </Stack>
      </Popover.Dropdown>
    </Popover>
  );
}
