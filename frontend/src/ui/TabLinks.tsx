import type { ReactNode } from "react";
import { Link, type To } from "react-router";

import classes from "./TabLinks.module.css";

export type TabLink = { to: To; label: ReactNode; current: boolean; count?: number };

/** Tabs that are links, so that each has an address. */
export function TabLinks({ label, tabs, inset }: { label: string; tabs: TabLink[]; inset?: boolean }) {
  return (
    <nav aria-label={label} className={classes.tabs} data-inset={inset || undefined}>
      {tabs.map((tab, index) => (
        <Link key={index} to={tab.to} className={classes.tab} aria-current={tab.current ? "page" : undefined}>
          {tab.label}
          {!!tab.count && <span className={classes.count}>{tab.count}</span>}
        </Link>
      ))}
    </nav>
  );
}
