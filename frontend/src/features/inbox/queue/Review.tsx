/** The selected tasks as they stood when they were read, the answer for all of them, and what came of it. */
import { Alert, Anchor, Button, Group, Stack, Table, Text, Textarea } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link, useLocation } from "react-router";

import { isNumber } from "../../../api/json";
import { useAction } from "../../../api/queries";
import type { Task } from "../../../api/types";
import { CaseFiles, ListTable, Loaded, plural, Stat, Value } from "../../../ui";
import { VerdictButtons } from "../../forms";
import { asMoney } from "../../lists";
import { useLabels } from "./labels";
import classes from "./Selection.module.css";
import { complete, figuresOf, isTaken, type Item, read } from "./together";
import { type Figures, totalsOf } from "./totals";

type Props = { tasks: Task[]; onClose: () => void; onAnswered: () => void };

export function Review({ tasks, ...props }: Props) {
  // No live topic, so that nothing changes under the person's eyes.
  const items = useQuery({
    queryKey: ["review", tasks.map(({ id }) => id)],
    queryFn: () => read(tasks),
    staleTime: "static",
    gcTime: 0,
  });
  return <Loaded query={items}>{(loaded) => <Answering items={loaded} {...props} />}</Loaded>;
}

function Answering({ items, onClose, onAnswered }: Omit<Props, "tasks"> & { items: Item[] }) {
  const [reason, setReason] = useState("");
  const answer = useAction((approved: boolean | undefined) => complete(items, approved, reason.trim()), {
    refresh: ["tasks", "cases"],
    quiet: true,
    onSuccess: onAnswered,
  });
  const now = answer.data ?? items;
  const [taken, refused] = [now.filter(isTaken), now.filter(({ refusal }) => refusal)];
  const tasks = taken.map(({ facts }) => facts!);
  const labelOf = useLabels(items.map(({ task }) => task));
  const offers = (verdict: string) => tasks.some((task) => task.verdicts.includes(verdict));
  const decides = offers("approve") || offers("reject");
  const signed = tasks.filter((task) => task.approves?.signed).length;
  const verb = answer.variables === undefined ? "Completed" : answer.variables ? "Approved" : "Rejected";
  return (
    <Stack>
      <Group gap="sm" role="status" align="stretch">
        <Stat label={answer.data ? verb : "To answer"} value={plural(tasks.length, "task")} />
        {totalsOf(taken.map(figuresOf)).map(({ name, currency, beside, sum, count }) => (
          <Stat
            key={`${name} ${currency} ${beside}`}
            label={`${labelOf(name)}, ${plural(count, "task")}${beside && ` in ${beside}`}`}
            value={asMoney(sum, currency)}
          />
        ))}
      </Group>
      {refused.length > 0 && <Refused items={refused} answered={!!answer.data} onLeave={onClose} />}
      {taken.length > 0 && <Rows items={taken} onLeave={onClose} />}
      {!answer.data && tasks.some((task) => task.approves) && (
        <Text size="xs" c="dimmed">
          A yes approves the values in bold. If one of them changes later, that approval lapses.
        </Text>
      )}
      {answer.data || tasks.length === 0 ? (
        <Button ml="auto" variant="default" onClick={onClose}>
          Back to the inbox
        </Button>
      ) : (
        <>
          <Textarea
            label={decides ? "Reason" : "Comment"}
            placeholder="Optional. It goes on the record of each case."
            rows={2}
            value={reason}
            onChange={(event) => setReason(event.target.value)}
          />
          {signed > 0 && (
            <Text size="sm">To approve, you confirm {plural(signed, "task")} with your passkey, one at a time.</Text>
          )}
          {answer.error && <Alert color="red">{answer.error.message}</Alert>}
          {decides ? (
            <VerdictButtons
              yes={`Approve ${plural(tasks.length, "task")}`}
              no={`Reject ${plural(tasks.length, "task")}`}
              mayApprove={offers("approve")}
              mayReject={offers("reject")}
              sending={answer.isPending ? answer.variables : undefined}
              onAnswer={answer.mutate}
            />
          ) : (
            <Button loading={answer.isPending} onClick={() => answer.mutate(undefined)}>
              Complete {plural(tasks.length, "task")}
            </Button>
          )}
        </>
      )}
    </Stack>
  );
}

type ListProps = { items: Item[]; onLeave: () => void };

function TaskLink({ task, onLeave }: { task: Task; onLeave: () => void }) {
  return (
    <Anchor
      component={Link}
      to={`/inbox/${task.id}${useLocation().search}`}
      size="sm"
      underline="always"
      onClick={onLeave}
    >
      {task.business_key || task.title}
    </Anchor>
  );
}

function Refused({ items, answered, onLeave }: ListProps & { answered: boolean }) {
  return (
    <Alert color="yellow" title={`${answered ? "Refused" : "Left out"}: ${plural(items.length, "task")}`}>
      <Stack gap={4}>
        {items.map(({ task, refusal }) => (
          <Text key={task.id} size="sm">
            <TaskLink task={task} onLeave={onLeave} />: {refusal}
          </Text>
        ))}
      </Stack>
    </Alert>
  );
}

function Rows({ items, onLeave }: ListProps) {
  const rows = items.map((item) => ({ task: item.task, facts: item.facts!, ...figuresOf(item) }));
  const labelOf = useLabels(items.map(({ task }) => task));
  const names = [...new Set(rows.flatMap(({ values }) => Object.keys(values)))];
  const approved = (name: string) => rows.some(({ facts }) => name in (facts.approves?.values ?? {}));
  const codesOf = ({ beside = {} }: Figures) => [...new Set(Object.values(beside).filter(Boolean))].join(", ");
  const showsCodes = rows.some(
    (row) => codesOf(row) && !Object.values({ ...row.values, ...row.currencies }).includes(codesOf(row)),
  );
  const side = (name: string) => (rows.some(({ values }) => isNumber(values[name])) ? "right" : undefined);
  return (
    <div className={classes.reviewed}>
      <ListTable aria-label="Selected tasks">
        <Table.Thead>
          <Table.Tr>
            <Table.Th>Task</Table.Th>
            {names.map((name) => (
              <Table.Th key={name} ta={side(name)}>
                {labelOf(name)}
              </Table.Th>
            ))}
            {showsCodes && <Table.Th>Currency</Table.Th>}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {rows.map(({ task, facts, values, currencies }, row) => (
            <CaseFiles key={task.id} value={{ id: task.case }}>
              <Table.Tr>
                <Table.Td>
                  <TaskLink task={task} onLeave={onLeave} />
                  {facts.on_behalf_of && ` for ${facts.on_behalf_of}`}
                </Table.Td>
                {names.map((name) => (
                  <Table.Td key={name} ta={side(name)} fw={approved(name) ? 600 : undefined}>
                    {isNumber(values[name]) && currencies[name] ? (
                      asMoney(values[name], currencies[name])
                    ) : (
                      <Value value={values[name]} exact={approved(name)} />
                    )}
                  </Table.Td>
                ))}
                {showsCodes && <Table.Td>{codesOf(rows[row])}</Table.Td>}
              </Table.Tr>
            </CaseFiles>
          ))}
        </Table.Tbody>
      </ListTable>
    </div>
  );
}
