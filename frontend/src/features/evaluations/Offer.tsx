import { Anchor, Text } from "@mantine/core";
import { Link } from "react-router";

import { queryOf, useSteps } from "./runs";

/** In the publish dialog: the reviewed agent steps that this draft is part of. */
export function EvaluationOffer({ model }: { model: { id: number; revision?: number } }) {
  const steps = useSteps(model.revision).data?.results ?? [];
  return steps
    .filter(({ changed, drafts }) => changed && drafts.some(({ id }) => id === model.id))
    .map((step) => (
      <Text key={`${queryOf(step)}`} size="sm">
        “{step.name}” gets a new agent version, whose track record is only what it has earned in shadow.{" "}
        <Anchor component={Link} to={`/insights/evaluations?${queryOf(step)}`} inherit underline="always">
          Evaluate it or run it in shadow first
        </Anchor>
      </Text>
    ));
}
