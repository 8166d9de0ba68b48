import { Button, Group, Text } from "@mantine/core";

import type { Page, Schemas } from "../../api/client";
import { useGet } from "../../api/queries";
import { useUser } from "../../app/session";
import { Loaded, Section, StatusBadge, Time } from "../../ui";
import { ALL_CALLS, type Hold, type Holdable, toggleHold, useHolds, WORDS } from "./holding";
import classes from "./operate.module.css";
import { OperatePage } from "./OperatePage";

const GROUPS: [title: string, kind: Holdable["kind"], published: string[]][] = [
  ["Processes and cases", "definition", ["process", "case"]],
  ["Agents", "agent", ["agent"]],
  ["Connections", "connection", ["connection"]],
];

function Row({ target, label, holds }: { target: Holdable; label: string; holds: Hold[] }) {
  const hold = holds.find(({ kind, key }) => kind === target.kind && key === target.key);
  const words = WORDS[target.kind];
  const action = hold ? words.release : words.place;
  return (
    <Group className={classes.row} justify="space-between" wrap="nowrap">
      <div>
        <Group gap="xs">
          <Text size="sm" fw={540}>
            {label}
          </Text>
          {hold && <StatusBadge status="suspended">{words.state}</StatusBadge>}
        </Group>
        {hold && (
          <Text size="xs" c="dimmed">
            {hold.why} ({hold.by && `${hold.by}, `}
            <Time value={hold.since} />)
          </Text>
        )}
      </div>
      {useUser().can("operator") && (
        <Button
          size="xs"
          w={88}
          flex="none"
          variant={hold ? "filled" : "default"}
          aria-label={`${action} ${target.name}`}
          onClick={() => toggleHold(target, Boolean(hold))}
        >
          {action}
        </Button>
      )}
    </Group>
  );
}

export default function Holds() {
  const holds = useHolds();
  const published = useGet<Page<Schemas["Version"]>>("models", "/definitions");
  return (
    <OperatePage
      title="Stop switches"
      description="Keep work from leaving. Nothing is lost, and it goes on when you release it."
    >
      <Loaded query={holds.data ? published : { ...holds, data: undefined }} rows={5}>
        {({ results }) => (
          <div className={classes.switches}>
            {GROUPS.map(([title, kind, kinds]) => {
              const names = new Map(
                results.filter((each) => kinds.includes(each.kind)).map(({ key, name }) => [key, name || key]),
              );
              return (
                <Section key={kind} title={title} flush>
                  {[...names].map(([key, name]) => (
                    <Row key={key} target={{ kind, key, name }} label={name} holds={holds.rows} />
                  ))}
                  {names.size === 0 && (
                    <Text className={classes.row} size="sm" c="dimmed">
                      None is published.
                    </Text>
                  )}
                </Section>
              );
            })}
            <Section title="Everything" flush>
              <Row target={ALL_CALLS} label="All calls to models and connections" holds={holds.rows} />
            </Section>
          </div>
        )}
      </Loaded>
    </OperatePage>
  );
}
