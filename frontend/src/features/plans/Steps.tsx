import { Badge, Box, Button, Center, Code, Group, Spoiler, Text, UnstyledButton } from "@mantine/core";
import { useState } from "react";

import { toJson } from "../../api/json";
import { plural, Section, StatusBadge } from "../../ui";
import { colorOf, kindOf, type Plan, type Step } from "./plan";
import classes from "./Plans.module.css";

const AT_FIRST = 100;
const BADGES: Record<string, string> = { in_progress: "running", blocked: "incident" };

function how(step: Step): string {
  const after = step.after.length > 6 ? plural(step.after.length, "step") : step.after.join(", ");
  const free = step.arguments === null && !["agent:run", "person"].includes(step.type);
  const written = step.methods.length
    ? `an agent writes the request (${step.methods.join(", ")})`
    : "an agent writes the arguments";
  return [step.target, after && `after ${after}`, free && written].filter(Boolean).join(" · ");
}

type Props = { plan: Plan; selected?: string; onSelect: (element: string) => void };

export function Steps({ plan, selected, onSelect }: Props) {
  const [all, setAll] = useState(false);
  const gone = plan.removed.length > 0 && `No longer in the plan: ${plan.removed.join("; ")}`;
  return (
    <Section title={plural(plan.steps.length, "step")} note={gone} flush>
      <ol className={classes.steps}>
        {plan.steps.slice(0, all ? undefined : AT_FIRST).map((step, index) => (
          <li key={step.id} data-selected={step.element === selected || undefined}>
            <Text size="sm" c="dimmed" ta="right">
              {index + 1}
            </Text>
            <Box miw={0}>
              <Group justify="space-between" gap="xs" wrap="nowrap" align="flex-start">
                <UnstyledButton fz="sm" fw={540} onClick={() => onSelect(step.element)}>
                  {step.description}
                </UnstyledButton>
                {step.status !== "pending" ? (
                  <StatusBadge status={BADGES[step.status] ?? step.status} />
                ) : (
                  step.changed && <Badge color="yellow">Changed</Badge>
                )}
              </Group>
              <Group gap={6} mt={3}>
                <Badge color={colorOf(step.type)}>{kindOf(step.type)}</Badge>
                <Text size="xs" c="dimmed">
                  {how(step)}
                </Text>
              </Group>
              {Object.entries(step.arguments ?? {}).map(([name, value]) => (
                <Text key={name} size="xs" mt={4}>
                  {name} <Code>{typeof value === "string" ? value : toJson(value)}</Code>
                </Text>
              ))}
              {step.error && (
                <Text size="sm" c="red" mt={6}>
                  {step.error}
                </Text>
              )}
              {step.result && (
                <Spoiler
                  maxHeight={step.type === "agent:run" ? 120 : 38}
                  showLabel="More"
                  hideLabel="Less"
                  mt={6}
                  styles={{ control: { fontSize: 12 } }}
                >
                  <div className={classes.result} data-prose={["agent:run", "person"].includes(step.type) || undefined}>
                    {step.result}
                  </div>
                </Spoiler>
              )}
            </Box>
          </li>
        ))}
      </ol>
      {!all && plan.steps.length > AT_FIRST && (
        <Center p="sm">
          <Button variant="subtle" size="xs" onClick={() => setAll(true)}>
            Show all
          </Button>
        </Center>
      )}
    </Section>
  );
}
