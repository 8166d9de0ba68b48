import { Alert, List, Text } from "@mantine/core";

import type { Schemas } from "../../api/client";
import { plural } from "../../ui";

type Props = { model: number; scenarios: Schemas["ScenarioOutcome"][] };

/** How the saved scenarios fare on what is about to be published. */
export function ScenarioResults({ model, scenarios }: Props) {
  const failed = scenarios.filter((each) => each.failure);
  if (!scenarios.length) return null;
  if (!failed.length)
    return (
      <Text size="sm">{scenarios.length > 1 ? `All ${scenarios.length} scenarios pass.` : "The scenario passes."}</Text>
    );
  return (
    <Alert color="red" title={`${failed.length} of ${plural(scenarios.length, "scenario")} would fail`}>
      <List size="sm" spacing={4} aria-label="Failing scenarios">
        {failed.map((each, index) => (
          <List.Item key={index}>
            <b>{each.name}</b>
            {each.model !== model && `, of ${each.model_name}`}: {each.failure}
          </List.Item>
        ))}
      </List>
    </Alert>
  );
}
