import { Checkbox, Stack } from "@mantine/core";

import type { Schemas } from "../../api/client";
import { useGet } from "../../api/queries";
import type { Model } from "../editing";
import { Difference } from "./Difference";
import { useVersionContent, useVersions } from "./versions";

type Props = { model: Model; chosen: boolean; onChoose: (chosen: boolean) => void; why?: string };

/** Offers to publish another model's changes in the same deployment, and shows them. */
export function AlongDraft({ model, chosen, onChoose, why = "" }: Props) {
  const draft = useGet<Schemas["OpenModel"]>("models", `/models/${model.id}`).data;
  const latest = useVersions(model.id).data?.results[0];
  const published = useVersionContent(model.id, latest).data;
  return (
    <Stack gap="xs">
      <Checkbox
        label={`Publish the draft of ${model.name} with it`}
        description={`${why} Last changed by ${model.updated_by}.`}
        checked={chosen}
        onChange={(event) => onChoose(event.currentTarget.checked)}
      />
      {draft && latest && published && (
        <Difference
          type={model.type}
          before={{ label: `Version ${latest.version} of ${model.name}`, content: published.content }}
          after={{ label: "its draft", content: draft.content }}
        />
      )}
    </Stack>
  );
}
