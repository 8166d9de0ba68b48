import { Button } from "@mantine/core";
import { createContext, use } from "react";

import type { Problem } from "./editor";

/** Opens the settings that cause an error. There is none where the model cannot be edited. */
export const Fixing = createContext<((problem: Problem) => void) | undefined>(undefined);

export function FixButton({ problem }: { problem: Problem }) {
  const fix = use(Fixing);
  if (!fix || problem.severity !== "error") return null;
  return (
    <Button display="block" mt={6} size="compact-xs" variant="default" onClick={() => fix(problem)}>
      Fix…
    </Button>
  );
}
