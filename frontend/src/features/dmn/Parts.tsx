import { Select, UnstyledButton } from "@mantine/core";
import { IconMathFunction, IconSitemap, IconTable } from "@tabler/icons-react";

import classes from "./Editor.module.css";
import { keyOf, nameOf, tableOf } from "./outline";
import { GRAPH } from "./useCanvas";

const MOST_TABS = 4;

type Props = { elements: Element[]; opened: Element | undefined; onOpen: (id: string) => void };

/** The way between a file's graph and its elements: tabs for a few, a search for many. */
export function Parts({ elements, opened, onOpen }: Props) {
  const choices = new Map(elements.map((each) => [keyOf(each), nameOf(each)]));
  return (
    <nav className={classes.tabs} aria-label="Parts of the file">
      <UnstyledButton aria-current={!opened || undefined} onClick={() => onOpen(GRAPH)}>
        <IconSitemap size={15} aria-hidden /> Graph
      </UnstyledButton>
      {elements.length > MOST_TABS ? (
        <Select
          aria-label="Open a decision"
          placeholder="Open a decision"
          size="xs"
          w={280}
          ml="xs"
          searchable
          data={[...choices].map(([value, label]) => ({ value, label }))}
          value={opened ? keyOf(opened) : null}
          onChange={(id) => id && onOpen(id)}
        />
      ) : (
        elements.map((each, index) => (
          <UnstyledButton key={index} aria-current={each === opened || undefined} onClick={() => onOpen(keyOf(each))}>
            {tableOf(each) ? <IconTable size={15} aria-hidden /> : <IconMathFunction size={15} aria-hidden />}
            {nameOf(each)}
          </UnstyledButton>
        ))
      )}
    </nav>
  );
}
