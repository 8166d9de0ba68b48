import { Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";

import { Section, useUrlState } from "../../ui";
import type { Plan } from "./plan";
import { PlanDiagram } from "./PlanDiagram";
import classes from "./Plans.module.css";
import { Steps } from "./Steps";
import { Decisions } from "./Verdict";

type Props = { caseId: string; plan: Plan; decision?: ReactNode; aside?: ReactNode };

/** A plan as a diagram and as a list, beside what has been decided about it. */
export function PlanView({ caseId, plan, decision, aside }: Props) {
  const [url, setUrl] = useUrlState();
  const selection = { plan, selected: url.element, onSelect: (element: string) => setUrl({ element }) };
  return (
    <Stack className={classes.plan}>
      <PlanDiagram caseId={caseId} {...selection} />
      <div className={classes.columns}>
        <Steps {...selection} />
        <Stack>
          {decision}
          <Section title="Goal">
            <Text size="sm">{plan.goal}</Text>
          </Section>
          <Decisions plan={plan} />
          {aside}
        </Stack>
      </div>
    </Stack>
  );
}
