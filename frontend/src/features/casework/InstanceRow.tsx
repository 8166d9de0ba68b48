import { ActionIcon, Button, Group, Menu, Text } from "@mantine/core";
import {
  type Icon,
  IconBolt,
  IconChevronsRight,
  IconClock,
  IconDots,
  IconFlag,
  IconFolder,
  IconOctagon,
  IconSquareRounded,
  IconTable,
  IconUser,
} from "@tabler/icons-react";
import { Link } from "react-router";

import { useUser } from "../../api/session";
import type { Case } from "../../api/types";
import { confirm, StatusBadge, Time } from "../../ui";
import { isWork, SkipItem } from "../operate";
import classes from "./CaseWork.module.css";
import { type Instance, usePlanAction } from "./plan";

const ICONS: Record<string, Icon> = {
  casePlanModel: IconFolder,
  caseTask: IconFolder,
  stage: IconOctagon,
  humanTask: IconUser,
  processTask: IconChevronsRight,
  decisionTask: IconTable,
  milestone: IconFlag,
  timerEventListener: IconClock,
  userEventListener: IconBolt,
  eventListener: IconBolt,
};

// In order of prominence. The first that is possible, up to `disable`, gets a button; the rest go in a menu.
const ACTIONS: Record<string, string> = {
  manualStart: "Start",
  occur: "Raise",
  reenable: "Enable",
  resume: "Resume",
  reactivate: "Reactivate",
  complete: "Complete",
  disable: "Disable",
  suspend: "Suspend",
  terminate: "Terminate",
};
const QUIET = ["disable", "suspend", "terminate"];

const CONSEQUENCES: Record<string, string> = {
  complete: "Items in it that have not started are ended, and nothing more can be planned in it.",
  terminate: "It ends unfinished, with everything in it. This cannot be undone.",
};

const ENDS_CASE = "This event ends the case, and its open tasks are withdrawn. That cannot be undone.";

export function InstanceRow({ of, item, depth }: { of: Case; item: Instance; depth: number }) {
  const action = usePlanAction(of.id, item.node, "transition");
  const possible = Object.keys(ACTIONS).filter((transition) => item.transitions.includes(transition));
  const main = possible.find((transition) => !QUIET.includes(transition));
  const others = possible.filter((transition) => transition !== main);
  const waits = of.waits?.filter((wait) => wait.node === item.node) ?? [];
  const skippable = useUser().can("operator") && item.state === "active" && waits.some(isWork);
  const TypeIcon = ICONS[item.type] ?? IconSquareRounded;

  function take(transition: string) {
    const run = () => action.mutate({ transition });
    const label = ACTIONS[transition];
    const consequence = transition === "occur" && item.ends_case ? ENDS_CASE : CONSEQUENCES[transition];
    if (consequence)
      confirm({
        title: `${label} ${item.name}?`,
        consequence,
        action: label,
        onConfirm: run,
      });
    else run();
  }

  const opening = item.state === "enabled" ? "Review" : "Open";
  const notes = [
    item.number > 1 && `No. ${item.number}`,
    item.is_required && "Required",
    item.planner && `Planned by ${item.planner}`,
  ]
    .filter(Boolean)
    .join(" · ");
  return (
    <li className={classes.row} style={{ paddingLeft: Math.min(depth, 5) * 14 }} aria-label={item.name}>
      <TypeIcon size={16} stroke={1.7} className={classes.icon} aria-hidden />
      <div className={classes.name}>
        <Text
          size="sm"
          fw={item.type === "stage" || item.type === "casePlanModel" ? 600 : undefined}
          truncate
          title={item.name}
        >
          {item.name}
        </Text>
        {notes && (
          <Text size="xs" c="dimmed" truncate>
            {notes}
          </Text>
        )}
        {item.reason && (
          <Text size="xs" c="dimmed">
            {item.reason}
          </Text>
        )}
        {waits.map((wait) => (
          <Text key={wait.id} size="xs" c="dimmed">
            {wait.text} {wait.due && <Time value={wait.due} />}
          </Text>
        ))}
      </div>
      <Group gap={4} wrap="nowrap">
        {item.task && item.state !== "suspended" && (
          <Button
            component={Link}
            to={`/inbox/${item.task}`}
            size="compact-xs"
            variant={item.state === "enabled" ? "filled" : "default"}
            aria-label={`${opening} ${item.name}`}
          >
            {opening}
          </Button>
        )}
        {main && (
          <Button
            size="compact-xs"
            variant={main === "manualStart" ? "filled" : "default"}
            loading={action.isPending}
            aria-label={`${ACTIONS[main]} ${item.name}`}
            onClick={() => take(main)}
          >
            {ACTIONS[main]}
          </Button>
        )}
      </Group>
      <div className={classes.state}>
        <StatusBadge status={item.state} {...(item.state === "enabled" && { color: "teal" })} />
      </div>
      <div className={classes.more}>
        {(others.length > 0 || skippable) && (
          <Menu position="bottom-end">
            <Menu.Target>
              <ActionIcon variant="subtle" color="gray" size="sm" aria-label={`More actions for ${item.name}`}>
                <IconDots size={16} />
              </ActionIcon>
            </Menu.Target>
            <Menu.Dropdown>
              {skippable && <SkipItem of={of} node={item.node} name={item.name} />}
              {others.map((transition) => (
                <Menu.Item
                  key={transition}
                  color={transition === "terminate" ? "red" : undefined}
                  onClick={() => take(transition)}
                >
                  {ACTIONS[transition]}
                </Menu.Item>
              ))}
            </Menu.Dropdown>
          </Menu>
        )}
      </div>
    </li>
  );
}
