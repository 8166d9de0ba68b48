import { Button, Group, Text } from "@mantine/core";

import type { Page, Schemas } from "../../api/client";
import { useGet } from "../../api/queries";
import { useUser } from "../../api/session";
import { Loaded, Section, StatusBadge, Time } from "../../ui";
import { FullReviews } from "./FullReviews";
import classes from "./operate.module.css";
import { OperatePage } from "./OperatePage";
import { ALL_CALLS, type Stoppable, type StopSwitch, toggleStopSwitch, useStopSwitches, WORDS } from "./stopSwitch";

const GROUPS: [title: string, kind: Stoppable["kind"], published: string[]][] = [
  ["Processes and cases", "definition", ["process", "case"]],
  ["Agents", "agent", ["agent"]],
  ["Connections", "connection", ["connection"]],
];

function Row({ target, label, switches }: { target: Stoppable; label: string; switches: StopSwitch[] }) {
  const stop = switches.find(({ kind, key }) => kind === target.kind && key === target.key);
  const words = WORDS[target.kind];
  const action = stop ? words.release : words.set;
  return (
    <Group className={classes.row} justify="space-between" wrap="nowrap">
      <div>
        <Group gap="xs">
          <Text size="sm" fw={540}>
            {label}
          </Text>
          {stop && <StatusBadge status="suspended">{words.state}</StatusBadge>}
        </Group>
        {stop && (
          <Text size="xs" c="dimmed">
            {stop.why} ({stop.by && `${stop.by}, `}
            <Time value={stop.since} />)
          </Text>
        )}
      </div>
      {useUser().can("operator") && (
        <Button
          size="xs"
          w={88}
          flex="none"
          variant={stop ? "filled" : "default"}
          aria-label={`${action} ${target.name}`}
          onClick={() => toggleStopSwitch(target, Boolean(stop))}
        >
          {action}
        </Button>
      )}
    </Group>
  );
}

export default function StopSwitches() {
  const switches = useStopSwitches();
  const published = useGet<Page<Schemas["Version"]>>("models", "/definitions");
  const reviewed = useGet<Page<Schemas["AutonomyStop"]>>("holds", "/scorecards/stops").data?.results ?? [];
  return (
    <OperatePage
      title="Stop switches"
      description="Keep work from leaving. Nothing is lost, and it goes on when you release it."
    >
      <Loaded query={switches.data ? published : { ...switches, data: undefined }} rows={5}>
        {({ results }) => (
          <div className={classes.switches}>
            {GROUPS.map(([title, kind, kinds]) => {
              const names = new Map(
                results.filter((each) => kinds.includes(each.kind)).map(({ key, name }) => [key, name || key]),
              );
              return (
                <Section key={kind} title={title} flush>
                  {[...names].map(([key, name]) => (
                    <Row key={key} target={{ kind, key, name }} label={name} switches={switches.rows} />
                  ))}
                  {names.size === 0 && (
                    <Text className={classes.row} size="sm" c="dimmed">
                      None is published.
                    </Text>
                  )}
                </Section>
              );
            })}
            {reviewed.length > 0 && (
              <Section title="Under full review" note="The agent works, and a person checks every answer" flush>
                <FullReviews stops={reviewed} />
              </Section>
            )}
            <Section title="Everything" flush>
              <Row target={ALL_CALLS} label="All calls to models and connections" switches={switches.rows} />
            </Section>
          </div>
        )}
      </Loaded>
    </OperatePage>
  );
}
