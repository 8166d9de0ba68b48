import { Text } from "@mantine/core";
import { structuredPatch } from "diff";
import { useMemo, useState } from "react";

import classes from "./Proposal.module.css";

const PATIENCE_MS = 2000;

function Lines({ before, after }: { before: string; after: string }) {
  const patch = useMemo(
    () => structuredPatch("", "", before, after, "", "", { context: 2, timeout: PATIENCE_MS }),
    [before, after],
  );
  if (!patch) return <Text size="sm">Too many lines differ to show here. The report has both files.</Text>;
  return (
    <div className={classes.lines} tabIndex={0} role="group" aria-label="Changed lines">
      {patch.hunks.map(({ newStart, lines }) => (
        <pre key={newStart}>
          {lines.map((line, index) => {
            const Tag = line.startsWith("+") ? "ins" : line.startsWith("-") ? "del" : "span";
            return <Tag key={index}>{line}</Tag>;
          })}
        </pre>
      ))}
    </div>
  );
}

/** The other views are readings of a file. A sign-off is of its text, so that can be seen too. */
export function ExactChanges(props: { before: string; after: string }) {
  const [open, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <Text component="summary" size="xs" c="dimmed" style={{ cursor: "pointer" }}>
        Every changed line
      </Text>
      {open && <Lines {...props} />}
    </details>
  );
}
