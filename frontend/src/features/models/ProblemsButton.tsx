import { Button, Popover, Stack } from "@mantine/core";
import { IconAlertCircle, IconCircleCheck } from "@tabler/icons-react";
import { use, useState } from "react";

import { plural } from "../../ui";
import { type Draft, Fixing, type Focus, type Problem } from "../editing";
import { Problems } from "./Problems";
import { Unchecked } from "./Unchecked";

export function ProblemsButton({ model, onPick }: { model: Draft["model"]; onPick: (focus: Focus) => void }) {
  const [opened, setOpened] = useState(false);
  const fix = use(Fixing);
  const errors = model.problems.some((problem) => problem.severity === "error");
  function closeAndFix(problem: Problem) {
    setOpened(false);
    fix?.(problem);
  }
  return (
    <Popover opened={opened} onChange={setOpened} position="bottom-end" width="min(440px, 100vw)">
      <Popover.Target>
        <Button
          size="xs"
          onClick={() => setOpened(!opened)}
          variant={model.problems.length ? "light" : "subtle"}
          color={errors ? "red" : model.problems.length ? "yellow" : "gray"}
          leftSection={
            model.problems.length ? (
              <IconAlertCircle size={15} aria-hidden />
            ) : (
              <IconCircleCheck size={15} aria-hidden />
            )
          }
        >
          {model.problems.length ? plural(model.problems.length, "problem") : "No problems"}
        </Button>
      </Popover.Target>
      <Popover.Dropdown mah={420} style={{ overflowY: "auto" }}>
        <Stack gap="sm">
          {model.problems.length > 0 && (
            <Fixing value={fix && closeAndFix}>
              <Problems problems={model.problems} filename={model.filename} onPick={onPick} />
            </Fixing>
          )}
          <Unchecked sentences={model.unchecked} />
        </Stack>
      </Popover.Dropdown>
    </Popover>
  );
}
