import { Button, Checkbox, Group, NumberInput, SimpleGrid, Stack, Text, TextInput } from "@mantine/core";
import { useState } from "react";
import { useNavigate } from "react-router";

import { api, type Page } from "../../api/client";
import { useAction } from "../../api/queries";
import { marksOf, plural, Section } from "../../ui";
import type { Run, Step } from "./runs";

const MOST_CASES = 1000;

export function NewEvaluation({ step: { definition, element, ...step } }: { step: Step }) {
  const navigate = useNavigate();
  const [leftOut, setLeftOut] = useState<number[]>([]);
  const [model, setModel] = useState("");
  const [limit, setLimit] = useState<string | number>(100);
  const [token_cap, setCap] = useState<string | number>(500_000);
  const drafts = step.drafts.map(({ id }) => id).filter((id) => !leftOut.includes(id));
  const start = useAction(
    (shadow: boolean) =>
      api.post<Page<Run>>("/evaluations", {
        ...{ definition, element, drafts, model, token_cap, shadow },
        limit: limit || undefined,
      }),
    { refresh: ["evaluations"], onSuccess: ({ results }) => void navigate(`/insights/evaluations/${results[0].id}`) },
  );
  const ready = Boolean((drafts.length || model.trim()) && token_cap);
  const cases = Math.min(step.reviewed, Number(limit));
  const whole = { min: 1, allowDecimal: false, hideControls: true, thousandSeparator: marksOf().group };
  const runs = (shadow: boolean) => ({
    loading: start.isPending && start.variables === shadow,
    onClick: () => start.mutate(shadow),
  });
  return (
    <Section title="Try a change" note="Only the model is called. Tools are answered from each case's record.">
      <Stack gap="sm">
        {step.drafts.map(({ id, name }) => (
          <Checkbox
            key={id}
            label={`With the unpublished changes to ${name}`}
            checked={drafts.includes(id)}
            onChange={(event) => setLeftOut(event.target.checked ? leftOut.filter((x) => x !== id) : [...leftOut, id])}
          />
        ))}
        {!step.drafts.length && (
          <Text size="sm">
            The agent {step.agent} has no unpublished changes. Edit it under Models, or name another model here.
          </Text>
        )}
        <SimpleGrid cols={{ base: 1, sm: 3 }}>
          <TextInput
            label="Another model"
            placeholder="The agent's own"
            value={model}
            onChange={(event) => setModel(event.target.value)}
          />
          <NumberInput label="Newest reviews" {...whole} max={MOST_CASES} value={limit} onChange={setLimit} />
          <NumberInput label="Token cap" {...whole} max={1e10} value={token_cap} onChange={setCap} />
        </SimpleGrid>
        <Group gap="xs">
          <Button disabled={!ready || !cases} {...runs(false)}>
            Evaluate on {plural(cases, "reviewed case")}
          </Button>
          <Button variant="default" disabled={!ready} {...runs(true)}>
            Run in shadow
          </Button>
          <Text size="xs" c="dimmed">
            A shadow answers new cases beside the live agent, and earns a track record. An evaluation earns none.
          </Text>
        </Group>
      </Stack>
    </Section>
  );
}
