import { ActionIcon, Anchor, Group, Stack, Text } from "@mantine/core";
import { IconDownload, IconTrash } from "@tabler/icons-react";

import { api } from "../../api/client";
import { useAction } from "../../api/queries";
import { confirm, download, StatusBadge } from "../../ui";
import type { Coverage, Run } from "./types";

type Props = { model: number; coverage: Coverage; onLoad: (run: Run) => void };

/** The saved scenarios, each run on the draft as it is now. */
export function Scenarios({ model, coverage: { scenarios, elements, uncovered }, onLoad }: Props) {
  const remove = useAction((id: number) => api.delete(`/models/${model}/scenarios/${id}`), { refresh: ["scenarios"] });
  return (
    <Stack gap="xs" component="section" aria-label="Scenarios">
      <Text fw={600}>Scenarios</Text>
      <Text size="xs" c="dimmed">
        {!scenarios.length
          ? "Save a run as a scenario, and it is checked here whenever the draft changes."
          : `They cover ${elements - uncovered.length} of ${elements} elements.${uncovered.length ? " The rest are marked on the diagram." : ""}`}
      </Text>
      {scenarios.map(({ id, name, text, failure, variables, steps, by }) => (
        <div key={id}>
          <Group gap={6} wrap="nowrap">
            <StatusBadge status={failure ? "failed" : "passed"} />
            <Anchor
              component="button"
              type="button"
              size="sm"
              flex={1}
              ta="left"
              onClick={() => onLoad({ variables, steps, by, scripted: steps.length })}
            >
              {name}
            </Anchor>
            <ActionIcon
              variant="subtle"
              color="gray"
              aria-label={`Download ${name}`}
              onClick={() => download(`${name}.scenario.yaml`, text)}
            >
              <IconDownload size={15} aria-hidden />
            </ActionIcon>
            <ActionIcon
              variant="subtle"
              color="gray"
              aria-label={`Delete ${name}`}
              onClick={() =>
                confirm({
                  title: `Delete ${name}?`,
                  consequence: "The scenario is deleted for good.",
                  action: "Delete",
                  onConfirm: () => remove.mutate(id),
                })
              }
            >
              <IconTrash size={15} aria-hidden />
            </ActionIcon>
          </Group>
          {failure && (
            <Text size="xs" c="red" mt={2}>
              {failure}
            </Text>
          )}
        </div>
      ))}
    </Stack>
  );
}
