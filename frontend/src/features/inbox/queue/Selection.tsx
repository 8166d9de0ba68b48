/** Choosing tasks of one kind in the inbox's list. */
import { ActionIcon, Button, Checkbox, Group, Modal, Stack, Text } from "@mantine/core";
import { IconListCheck } from "@tabler/icons-react";
import { useIsMutating } from "@tanstack/react-query";
import { type ReactNode, useEffect, useState } from "react";

import type { useList } from "../../../api/queries";
import type { Task } from "../../../api/types";
import { WORKSPACE } from "../../../api/workspace";
import { asMoney } from "../../lists";
import { useLabels } from "./labels";
import { Review } from "./Review";
import classes from "./Selection.module.css";
import { totalsOf } from "./totals";

const MOST = 200;

/** What an agent asks is read and answered on its own. */
const isSelectable = (task: Task) => task.status === "open" && task.purpose === "task" && task.workspace === WORKSPACE;
const isAlike = (one: Task, other: Task) => one.definition === other.definition && one.element === other.element;

/** The list is read on until there are as many as can be selected. A task that leaves it is no longer selected. */
export function useSelection({
  rows,
  hasNextPage,
  isFetching,
  isError,
  fetchNextPage,
}: ReturnType<typeof useList<Task>>) {
  const [ids, setIds] = useState<string[]>();
  const readsOn = ids !== undefined && hasNextPage && rows.length < MOST && !isError;
  useEffect(() => void (readsOn && !isFetching && fetchNextPage()), [readsOn, isFetching, rows, fetchNextPage]);
  const selectable = rows.filter(isSelectable);
  const chosen = selectable.filter(({ id }) => ids?.includes(id));
  const alike = selectable.filter((task) => isAlike(task, chosen[0] ?? selectable[0]));
  return {
    isOn: ids !== undefined,
    isOffered: selectable.length > 1,
    readsOn,
    hasMore: hasNextPage || alike.length > MOST,
    chosen,
    alike: alike.slice(0, MOST),
    mayJoin: (task: Task) => chosen.length < MOST && (chosen.length ? alike : selectable).includes(task),
    choose: (tasks: Task[] | undefined) => setIds(tasks?.map(({ id }) => id)),
  };
}

type Props = { selection: ReturnType<typeof useSelection> };

export function SelectButton({ selection: { isOn, isOffered, choose } }: Props) {
  if (!isOn && !isOffered) return null;
  return (
    <ActionIcon
      variant={isOn ? "filled" : "default"}
      size={36}
      aria-label="Select several"
      title="Select several"
      aria-pressed={isOn}
      onClick={() => choose(isOn ? undefined : [])}
    >
      <IconListCheck size={18} stroke={1.7} />
    </ActionIcon>
  );
}

export function Selectable({ selection, task, children }: Props & { task: Task; children: ReactNode }) {
  if (!selection.isOn) return children;
  const { chosen, choose, mayJoin } = selection;
  const checked = chosen.includes(task);
  return (
    <div className={classes.row}>
      <Checkbox
        className={classes.box}
        aria-label={`Select ${task.title} ${task.business_key ?? ""}`.trim()}
        checked={checked}
        disabled={!checked && !mayJoin(task)}
        onChange={() => choose(checked ? chosen.filter((each) => each !== task) : [...chosen, task])}
      />
      {children}
    </div>
  );
}

export function SelectionBar({ selection: { isOn, readsOn, hasMore, chosen, alike, choose } }: Props) {
  const [reviewed, setReviewed] = useState<Task[]>();
  // Closed while the answer is on its way, the review could not say which tasks were refused.
  const sending = useIsMutating() > 0;
  const close = () => void (sending || setReviewed(undefined));
  // A number with no currency of its own may have one among the variables, which only the review reads.
  const totals = totalsOf(
    chosen.map(({ fields = {}, currencies = {}, case: id }) => ({
      values: fields,
      currencies,
      sources: Object.fromEntries(Object.keys(fields).map((name) => [name, id])),
    })),
  );
  const labelOf = useLabels(chosen);
  const all = chosen.length > 0 && chosen.length === alike.length;
  return (
    <>
      {isOn && (
        <Stack gap={6} className={classes.bar} role="group" aria-label="Selection">
          <Group justify="space-between" wrap="nowrap">
            <Checkbox
              label={chosen.length ? `${chosen.length} of ${alike.length} of this kind` : "All of one kind"}
              description={hasMore && !readsOn && "The list goes on. The rest can follow afterwards."}
              disabled={readsOn}
              checked={all}
              indeterminate={!all && chosen.length > 0}
              onChange={() => choose(all ? [] : alike)}
            />
            <Button size="xs" disabled={chosen.length === 0} onClick={() => setReviewed(chosen)}>
              Review and answer
            </Button>
          </Group>
          {totals
            .filter(({ currency }) => currency)
            .map(({ name, currency, sum }) => (
              <Group key={`${name} ${currency}`} justify="space-between">
                <Text size="sm" c="dimmed">
                  {labelOf(name)}
                </Text>
                <Text size="sm" fw={600}>
                  {asMoney(sum, currency)}
                </Text>
              </Group>
            ))}
        </Stack>
      )}
      <Modal opened={!!reviewed} onClose={close} title="Answer several tasks" size={900} closeOnClickOutside={false}>
        {reviewed && <Review tasks={reviewed} onClose={close} onAnswered={() => choose(undefined)} />}
      </Modal>
    </>
  );
}
