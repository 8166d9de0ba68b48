import { Text, ThemeIcon } from "@mantine/core";
import {
  type Icon,
  IconAlertTriangle,
  IconArrowRight,
  IconChevronDown,
  IconChevronRight,
  IconClock,
  IconFlag,
  IconPlug,
  IconSparkles,
  IconTable,
  IconUser,
  IconVariable,
} from "@tabler/icons-react";
import { useVirtualizer } from "@tanstack/react-virtual";
import {
  type KeyboardEvent,
  type MouseEvent,
  useCallback,
  useEffect,
  useEffectEvent,
  useId,
  useMemo,
  useRef,
  useState,
} from "react";

import { plural, Time } from "../../ui";
import { positionOf, type Row } from "./rows";
import type { Line, Tone } from "./sentences";
import classes from "./Timeline.module.css";

const MARKS: Record<Tone, [Icon, string]> = {
  case: [IconFlag, "gray"],
  person: [IconUser, "blue"],
  agent: [IconSparkles, "violet"],
  tool: [IconPlug, "teal"],
  decision: [IconTable, "gray"],
  path: [IconArrowRight, "gray"],
  time: [IconClock, "gray"],
  data: [IconVariable, "gray"],
  trouble: [IconAlertTriangle, "red"],
};

/** `selected` is one of the rows or of their parts. With none, the list follows the newest row. */
type Props = { rows: Row[]; selected: Line | undefined; onSelect: (index: number) => void };

/** A row, or a part of one that is open. `newDay` if the row above it is of another day. */
type Item = { line: Line; row: Row; newDay: boolean };

const dayOf = (line: Line | undefined) => line && new Date(line.link.time).toDateString();

export function Timeline({ rows, selected, onSelect }: Props) {
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const [opened, setOpened] = useState<ReadonlySet<number>>(new Set());
  const current = rows[positionOf(rows, selected)];
  const within = current === selected ? undefined : current;
  const isOpen = useCallback((row: Row) => row === within || opened.has(row.index), [within, opened]);
  const items = useMemo(
    () =>
      rows.flatMap((row, at): Item[] => [
        { line: row, row, newDay: dayOf(row) !== dayOf(rows[at - 1]) },
        ...(isOpen(row) ? row.parts : []).map((line) => ({ line, row, newDay: false })),
      ]),
    [rows, isOpen],
  );
  const list = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    // Rows are inserted as the models arrive, so a height is kept by entry and not by position.
    getItemKey: useCallback((position: number) => items[position]!.line.index, [items]),
    estimateSize: () => 48,
    overscan: 12,
  });
  const shownLine = selected ?? rows.at(-1);
  const shown = items.findIndex(({ line }) => line === shownLine);
  // Opening a row moves those below it, which is no reason to scroll.
  const reveal = useEffectEvent(() => shown >= 0 && list.scrollToIndex(shown));
  useEffect(() => void reveal(), [shownLine?.index, rows.length]);

  function setOpen(row: Row, open: boolean) {
    setOpened(new Set(open ? [...opened, row.index] : [...opened].filter((index) => index !== row.index)));
    if (!open && row === within) onSelect(row.index);
  }

  function move(event: KeyboardEvent) {
    const to = { ArrowUp: shown - 1, ArrowDown: shown + 1, Home: 0, End: items.length - 1 }[event.key];
    const open = { ArrowRight: true, ArrowLeft: false }[event.key];
    if (to === undefined && open === undefined) return;
    event.preventDefault();
    if (open !== undefined && items[shown]) setOpen(items[shown].row, open);
    if (to !== undefined && items[to]) onSelect(items[to].line.index);
  }

  const visible = list.getVirtualItems();
  return (
    <div
      ref={scroller}
      className={classes.timeline}
      role="tree"
      aria-label="Timeline"
      tabIndex={0}
      onKeyDown={move}
      aria-activedescendant={selected && visible.some(({ index }) => index === shown) ? `${id}${shown}` : undefined}
    >
      <div role="presentation" style={{ height: list.getTotalSize(), position: "relative" }}>
        {visible.map(({ index, start }) => {
          const { line, row, newDay } = items[index]!;
          const later = !!selected && line.index > selected.index;
          const folds = line === row && row.parts.length > 0;
          return (
            <div
              key={line.index}
              ref={list.measureElement}
              data-index={index}
              role="presentation"
              className={classes.item}
              style={{ transform: `translateY(${start}px)` }}
            >
              {newDay && (
                <div className={classes.day}>
                  <Time value={line.link.time} format="day" />
                </div>
              )}
              <div
                id={`${id}${index}`}
                role="treeitem"
                aria-level={line === row ? 1 : 2}
                aria-expanded={folds ? isOpen(row) : undefined}
                aria-selected={line === selected}
                data-later={later || undefined}
                className={classes.step}
                onClick={() => onSelect(line.index)}
              >
                {line === row ? <Heading row={row} later={later} /> : <Part line={line} row={row} />}
                {folds && <Fold row={row} open={isOpen(row)} onChange={(open) => setOpen(row, open)} />}
              </div>
            </div>
          );
        })}
      </div>
    </div>
  );
}

function Heading({ row, later }: { row: Row; later: boolean }) {
  const [Mark, color] = MARKS[row.tone];
  return (
    <>
      <ThemeIcon variant="light" color={later ? "gray" : color} size={24} radius={12}>
        <Mark size={14} aria-hidden />
      </ThemeIcon>
      <Text size="sm" lineClamp={3} c="inherit" pt={2}>
        {row.text}
      </Text>
      <Text size="xs" c="dimmed" pt={4}>
        <Time value={row.link.time} format="time" />
      </Text>
      {row.note && (
        <Text size="xs" lineClamp={2} c="dimmed" className={classes.note}>
          {row.note}
        </Text>
      )}
    </>
  );
}

function Part({ line, row }: { line: Line; row: Row }) {
  return (
    <>
      <span className={classes.rail} />
      <Text size="xs" lineClamp={3} c="inherit" py={4}>
        {line.text}
      </Text>
      <Text size="xs" c="dimmed" py={4}>
        <Time value={line.link.time} format={dayOf(line) === dayOf(row) ? "time" : "full"} />
      </Text>
    </>
  );
}

/** For the pointer. The keyboard opens and closes a row with the arrow keys, as in any tree. */
function Fold({ row, open, onChange }: { row: Row; open: boolean; onChange: (open: boolean) => void }) {
  const Chevron = open ? IconChevronDown : IconChevronRight;
  function toggle(event: MouseEvent) {
    event.stopPropagation();
    onChange(!open);
  }
  return (
    <span
      className={classes.fold}
      title={`${open ? "Hide" : "Show"} ${plural(row.parts.length, "detail")}`}
      onClick={toggle}
    >
      <Chevron size={14} aria-hidden />
    </span>
  );
}
