import { ActionIcon, Text, Tooltip } from "@mantine/core";
import { IconArrowBackUp, IconArrowForwardUp } from "@tabler/icons-react";

import type { Draft } from "../editing";

const SAVING = { saved: "Saved", saving: "Saving…", failed: "Not saved yet", conflict: "Not saved here" };

/** Whether the server has the draft, with the way back and forth through its edits while it is `editing`. */
export function SavingState({ draft, editing }: { draft: Draft; editing: boolean }) {
  const { saving } = draft;
  const steps = [
    { label: "Undo", Icon: IconArrowBackUp, run: draft.undo, possible: draft.canUndo },
    { label: "Redo", Icon: IconArrowForwardUp, run: draft.redo, possible: draft.canRedo },
  ];
  return (
    <>
      <Tooltip label={"message" in saving && saving.message} opened={saving.state === "failed"} multiline w={300}>
        <Text size="xs" role="status" c={"message" in saving ? "red" : "dimmed"} visibleFrom="xs">
          {SAVING[saving.state]}
        </Text>
      </Tooltip>
      {editing && (
        <ActionIcon.Group visibleFrom="xs">
          {steps.map(({ label, Icon, run, possible }) => (
            <ActionIcon
              key={label}
              variant="default"
              size="input-xs"
              aria-label={label}
              title={label}
              disabled={!possible}
              onClick={run}
            >
              <Icon size={16} aria-hidden />
            </ActionIcon>
          ))}
        </ActionIcon.Group>
      )}
    </>
  );
}
