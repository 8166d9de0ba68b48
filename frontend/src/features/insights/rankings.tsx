import { Anchor, Box, Group, Stack, Text } from "@mantine/core";
import { IconChecks, IconCoins, IconSparkles, IconUserCheck } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Link } from "react-router";

import type { Page, Schemas } from "../../api/client";
import { count, Empty, Loaded, money, plural, RecallLink, Section, Time } from "../../ui";
import { casesLink, percent, type Scope, useFigure } from "./figures";

type Bar = { label: ReactNode; figure: string; note: ReactNode; parts: [value: number, color: string][] };

/** Bars on one scale. Each is said in words beside it, so the bar itself is decoration. */
function Bars({ bars, empty, scale }: { bars: Bar[]; empty: ReactNode; scale?: number }) {
  if (bars.length === 0) return empty;
  const most = scale ?? Math.max(1, ...bars.map((bar) => bar.parts.reduce((sum, [value]) => sum + value, 0)));
  return (
    <Stack gap="md" mt={6}>
      {bars.map((bar, index) => (
        <div key={index}>
          <Group justify="space-between" wrap="nowrap">
            <Text size="sm" truncate>
              {bar.label}
            </Text>
            <Text size="sm" fw={600} flex="none">
              {bar.figure}
            </Text>
          </Group>
          <Group gap={0} my={5} h={8} bdrs={4} bg="var(--hover)" wrap="nowrap" style={{ overflow: "hidden" }}>
            {bar.parts.map(([value, color]) => (
              <Box key={color} h="100%" w={`${(100 * value) / most}%`} bg={color} />
            ))}
          </Group>
          <Text size="xs" c="dimmed">
            {bar.note}
          </Text>
        </div>
      ))}
    </Stack>
  );
}

export function Waiting({ scope }: { scope: Scope }) {
  const query = useFigure<Page<Schemas["WaitingWork"]>>(scope, "waiting");
  return (
    <Section title="Waiting work" note="Tasks that are open now">
      <Loaded query={query}>
        {({ results }) => (
          <Bars
            empty={<Empty icon={IconChecks} title="No task is open" />}
            bars={results.map(({ element, name, open, overdue, oldest }) => ({
              label: (
                <Anchor component={Link} to={casesLink(scope, { waiting: element })} inherit>
                  {name}
                </Anchor>
              ),
              figure: count(open),
              note: (
                <>
                  {overdue > 0 && `${count(overdue)} overdue · `}Oldest opened <Time value={oldest} />
                </>
              ),
              parts: [
                [overdue, "red.5"],
                [open - overdue, "indigo.5"],
              ],
            }))}
          />
        )}
      </Loaded>
    </Section>
  );
}

export function Tokens({ scope }: { scope: Scope }) {
  const query = useFigure<Page<Schemas["AgentTokens"]>>(scope, "tokens");
  return (
    <Section title="Tokens by agent" note="As each provider reported them">
      <Loaded query={query}>
        {({ results }) => (
          <Bars
            empty={<Empty icon={IconSparkles} title="No agent ran in this period" />}
            bars={results.map(({ agent, turns, input, output }) => ({
              label: agent,
              figure: count(input + output),
              note: `${count(input)} in, ${count(output)} out, over ${plural(turns, "turn")}`,
              parts: [
                [input, "violet.5"],
                [output, "violet.3"],
              ],
            }))}
          />
        )}
      </Loaded>
    </Section>
  );
}

export function Cost({ scope }: { scope: Scope }) {
  const query = useFigure<Schemas["Cost"]>(scope, "cost");
  return (
    <Section title="Cost by model and tool" note="As Gate priced each call">
      <Loaded query={query}>
        {({ parts, total, currency }) => (
          <Bars
            scale={Number(String(total))}
            empty={<Empty icon={IconCoins} title="No priced call passed Gate" />}
            bars={parts.map(({ hop, name, calls, cost }) => ({
              label: name || hop,
              figure: money(cost, currency),
              note: (
                <>
                  {plural(calls, "call")}{" "}
                  {hop === "model" && <RecallLink of={{ model: name }} label={`Recall the cases of ${name}`} />}
                </>
              ),
              parts: [[Number(String(cost)), "teal.5"]],
            }))}
          />
        )}
      </Loaded>
    </Section>
  );
}

export function Verdicts({ scope }: { scope: Scope }) {
  const query = useFigure<Page<Schemas["VerdictTally"]>>(scope, "verdicts");
  return (
    <Section title="How often people say no" note="Approvals that followed an agent's work">
      <Loaded query={query}>
        {({ results }) => (
          <Bars
            scale={1}
            empty={<Empty icon={IconUserCheck} title="No approval has followed an agent's work" />}
            bars={results.map(({ name, purpose, decided, rejected }) => ({
              label: name,
              figure: percent(rejected, decided),
              note: `${count(rejected)} no, ${count(decided - rejected)} yes. ${purpose === "task" ? "A no may agree with the agent." : "A no rejects the agent's call."}`,
              parts: [[rejected / decided, "yellow.5"]],
            }))}
          />
        )}
      </Loaded>
    </Section>
  );
}
