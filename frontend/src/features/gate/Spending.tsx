import { Button, Code, Group, Progress, SimpleGrid, Stack, Text } from "@mantine/core";
import { IconGauge } from "@tabler/icons-react";
import { Link } from "react-router";

import type { Schemas } from "../../api/client";
import { useGet } from "../../api/queries";
import { Empty, Loaded, Section, Time } from "../../ui";
import { amount, type Budget, leftAfter, limitOf, plain, whose } from "./budgets";
import { sentence } from "./calls";
import { GatePage } from "./GatePage";

export default function Spending() {
  const spending = useGet<Schemas["GateSpending"]>("gate", "/gate/spending");
  const rules = (
    <Button component={Link} to="/gate/rules" variant="default">
      See the configuration in force
    </Button>
  );
  return (
    <GatePage tab="/gate/spending">
      <Loaded query={spending} rows={4}>
        {({ budgets }) =>
          budgets.length === 0 ? (
            <Section>
              <Empty icon={IconGauge} title="No budget is set" action={rules}>
                Add one to a profile in Gate&apos;s configuration, such as{" "}
                <Code>{"budgets: [{calls: 1000, per: day}]"}</Code>
              </Empty>
            </Section>
          ) : (
            <SimpleGrid cols={{ base: 1, sm: 2, lg: 3 }}>
              {budgets.map((budget) => (
                <BudgetCard key={budget.id} budget={budget} />
              ))}
            </SimpleGrid>
          )
        }
      </Loaded>
    </GatePage>
  );
}

function BudgetCard({ budget }: { budget: Budget }) {
  const { limit, unit, per, spenders, when } = budget;
  return (
    <Section title={limitOf(budget)} note={whose(budget)}>
      <Stack gap="sm" mt={6}>
        {when && (
          <Text size="sm" c="dimmed">
            Counts a write when <Code>{when}</Code>
          </Text>
        )}
        {spenders.length === 0 && (
          <Text size="sm" c="dimmed">
            Nothing spent this {per}.
          </Text>
        )}
        {spenders.map(({ subject, spent }) => {
          const share = limit === 0 ? 100 : (100 * plain(spent)) / plain(limit);
          return (
            <div key={subject}>
              <Group justify="space-between" wrap="nowrap" mb={4}>
                <Text size="sm" truncate title={subject}>
                  {sentence(subject)}
                </Text>
                <Text size="sm" fw={560} flex="none">
                  {amount(spent, unit)}{" "}
                  <Text span inherit c="dimmed" fw={400}>
                    · {leftAfter(spent, budget)}
                  </Text>
                </Text>
              </Group>
              <Progress
                aria-label={`Spent by ${subject}`}
                value={Math.min(Math.max(share, 1), 100)}
                color={share >= 100 ? "red" : share >= 80 ? "yellow" : "indigo"}
              />
            </div>
          );
        })}
        <Text size="xs" c="dimmed">
          Starts afresh <Time value={budget.resets_at} />
        </Text>
      </Stack>
    </Section>
  );
}
