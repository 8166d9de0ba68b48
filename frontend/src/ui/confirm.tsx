import { Text } from "@mantine/core";
import { modals } from "@mantine/modals";
import type { ReactNode } from "react";

/** Asks before a destructive action. `consequence` says what will happen; `action` labels the button. */
export function confirm(options: {
  title: string;
  consequence: ReactNode;
  action: string;
  onConfirm: () => void;
}): void {
  modals.openConfirmModal({
    title: options.title,
    children: (
      <Text size="sm" component="div">
        {options.consequence}
      </Text>
    ),
    labels: { confirm: options.action, cancel: "Keep as it is" },
    confirmProps: { color: "red" },
    onConfirm: options.onConfirm,
  });
}
