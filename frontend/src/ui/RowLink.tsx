import type { ReactNode } from "react";
import { Link } from "react-router";

import classes from "./RowLink.module.css";

/** One row of a list in a flush `Section`, all of it a link. */
export function RowLink({ to, children }: { to: string; children: ReactNode }) {
  return (
    <Link to={to} className={classes.row}>
      {children}
    </Link>
  );
}
