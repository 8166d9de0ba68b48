import { Badge, Group } from "@mantine/core";

import type { Model } from "../editing";
import { ProposalBadges } from "./ProposalLinks";

/** Whether a model is published, and whether its draft has moved on. */
export function Standing({ model }: { model: Model }) {
  return (
    <Group gap={6} wrap="nowrap">
      {model.version && (
        <Badge color={model.replaced || model.retired ? "gray" : "green"}>
          {model.retired ? "Retired" : model.replaced ? "Replaced" : `Version ${model.version}`}
        </Badge>
      )}
      {model.changed && <Badge color="yellow">{model.version ? "Unpublished changes" : "Draft"}</Badge>}
      <ProposalBadges model={model.id} />
    </Group>
  );
}
