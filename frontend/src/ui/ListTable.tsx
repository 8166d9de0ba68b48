import { Table, type TableProps } from "@mantine/core";
import { useLayoutEffect, useRef } from "react";

import classes from "./ListTable.module.css";

/** A table of things. Under `minWidth` it scrolls sideways, and on a phone each row is a block of labelled cells. */
export function ListTable({ minWidth, ...table }: { minWidth?: number } & TableProps) {
  const ref = useRef<HTMLTableElement>(null);
  useLayoutEffect(() => {
    for (const heading of ref.current!.querySelectorAll<HTMLTableCellElement>("thead th")) {
      const text = heading.dataset.heading ?? (heading.childElementCount ? undefined : heading.textContent);
      ref.current!.style.setProperty(`--heading-${heading.cellIndex + 1}`, JSON.stringify(text) ?? "none");
    }
  });
  return (
    <div className={classes.list} tabIndex={0}>
      <Table ref={ref} miw={{ sm: minWidth }} {...table} />
    </div>
  );
}
