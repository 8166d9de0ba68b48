import { Anchor, Text } from "@mantine/core";
import { Link } from "react-router";

import type { Schemas } from "../../api/client";
import { useGet } from "../../api/queries";
import { Loaded } from "../../ui";
import { AlongDraft } from "./AlongDraft";

type Props = { id: number; chosen: boolean; onChoose: (chosen: boolean) => void };

/** Offers to publish the draft of an agent whose guard is in the way. */
export function MendedAgent({ id, chosen, onChoose }: Props) {
  const draft = useGet<Schemas["OpenModel"]>("models", `/models/${id}`);
  return (
    <Loaded query={draft}>
      {(agent) =>
        agent.changed ? (
          <AlongDraft model={agent} chosen={chosen} onChoose={onChoose} />
        ) : (
          <Text size="sm">
            <Anchor component={Link} to={`/models/${id}`} inherit>
              Edit the draft of {agent.name}
            </Anchor>
            , then come back here to publish both.
          </Text>
        )
      }
    </Loaded>
  );
}
