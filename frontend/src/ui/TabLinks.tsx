import { type ReactNode, useEffect, useRef } from "react";
import { Link, type To } from "react-router";

import classes from "./TabLinks.module.css";

export type TabLink = { to: To; label: ReactNode; current: boolean; count?: number };

/** Tabs that are links, so that each has an address. */
export function TabLinks({ label, tabs, inset }: { label: string; tabs: TabLink[]; inset?: boolean }) {
  const nav = useRef<HTMLElement>(null);
  const current = tabs.findIndex((tab) => tab.current);
  // On a phone the row scrolls, and the current tab may lie past its end.
  useEffect(() => {
    const [row, tab] = [nav.current!, nav.current!.children[current]];
    if (tab) row.scrollBy(Math.max(0, tab.getBoundingClientRect().right - row.getBoundingClientRect().right), 0);
  }, [current]);
  return (
    <nav ref={nav} aria-label={label} className={classes.tabs} data-inset={inset || undefined}>
      {tabs.map((tab, index) => (
        <Link key={index} to={tab.to} className={classes.tab} aria-current={tab.current ? "page" : undefined}>
          {tab.label}
          {!!tab.count && <span className={classes.count}>{tab.count}</span>}
        </Link>
      ))}
    </nav>
  );
}
