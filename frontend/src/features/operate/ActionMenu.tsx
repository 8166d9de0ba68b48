import { ActionIcon, Button, Group, Menu } from "@mantine/core";
import { IconDots } from "@tabler/icons-react";

import { act, ACTIONS, type Target, useDestinations, type Verb } from "./actions";

export function ActionItems({ verbs, target }: { verbs: Verb[]; target: Target }) {
  const cancel = "path" in target ? "Cancel the case" : "Cancel the cases";
  return verbs.map((verb) => (
    <Menu.Item key={verb} color={verb === "cancel" ? "red" : undefined} onClick={() => act(verb, target)}>
      {verb === "cancel" ? cancel : ACTIONS[verb].label}…
    </Menu.Item>
  ));
}

export function ActionMenu({ verbs, target }: { verbs: Verb[]; target: Target }) {
  const movable = useDestinations(target).length > 0;
  return (
    <Menu position="bottom-end">
      <Menu.Target>
        <ActionIcon variant="default" size="input-xs" aria-label={`More actions for ${target.name}`}>
          <IconDots size={15} aria-hidden />
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown>
        <ActionItems verbs={verbs.filter((verb) => verb !== "move" || movable)} target={target} />
      </Menu.Dropdown>
    </Menu>
  );
}

/** An incident's usual remedy as a button, and the others behind it. */
export function Remedies({
  target,
  asksOutcome,
  asksAgain,
  suffix = "",
}: {
  target: Target;
  asksOutcome: boolean;
  asksAgain: boolean;
  suffix?: string;
}) {
  const usual = asksAgain ? "ask-again" : "retry";
  const others: Verb[] = ["variables", "skip", "move", "cancel"];
  return (
    <Group gap={6} wrap="nowrap" flex="none">
      <Button size="xs" onClick={() => act(asksOutcome ? "outcome" : usual, target)}>
        {asksOutcome ? "Did it happen?" : `${ACTIONS[usual].label}${suffix}`}
      </Button>
      {!target.outlived && (
        <ActionMenu
          verbs={asksOutcome ? ["variables", "cancel"] : asksAgain ? ["retry", ...others] : others}
          target={target}
        />
      )}
    </Group>
  );
}
