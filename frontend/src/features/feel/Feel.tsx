import type { ReactNode } from "react";

import classes from "./feel.module.css";
import { type Mode, tokenize } from "./tokens";

/** An expression, coloured, for reading. */
export function Feel({ text, mode = "feel" }: { text: string; mode?: Mode }) {
  const parts: ReactNode[] = [];
  let done = 0;
  for (const { from, to, kind } of tokenize(text, mode)) {
    parts.push(
      text.slice(done, from),
      <span key={from} className={classes[kind]}>
        {text.slice(from, to)}
      </span>,
    );
    done = to;
  }
  return (
    <span className={classes.code}>
      {parts}
      {text.slice(done)}
    </span>
  );
}
