import { Alert, Button, Group, Stack, Text, Textarea } from "@mantine/core";
import { IconCheck, IconPencil, IconX } from "@tabler/icons-react";

import { useAction } from "../../api/queries";
import { confirm, Section, StatusBadge, Time, useKept } from "../../ui";
import { useTaskDraft } from "../forms";
import type { Plan } from "./plan";

export function Verdict({ task, plan }: { task: string; plan: Plan }) {
  const [reason = "", setReason] = useKept<string>(`reason/${task}`);
  const draft = useTaskDraft(task);
  const completion = useAction((approved: boolean) => draft.complete({ variables: { approved, reason } }), {
    refresh: ["tasks", "cases"],
    quiet: true,
    onSuccess: () => setReason(undefined),
  });
  const revisable = plan.round < plan.rounds;
  const revises = revisable && reason.trim() !== "";
  const busy = (approved: boolean) => completion.isPending && completion.variables === approved;

  function reject() {
    const onConfirm = () => completion.mutate(false);
    if (revises) onConfirm();
    else
      confirm({
        title: "Reject this plan for good?",
        consequence: "The case ends, and no step runs.",
        action: "Reject",
        onConfirm,
      });
  }

  return (
    <Section title="Your decision" note={plan.rounds > 1 && `Round ${plan.round} of at most ${plan.rounds}`}>
      <Stack gap="sm">
        <Text size="sm" c="dimmed">
          Nothing has run yet.{" "}
          {revisable ? "Say what should change, and the agent revises the plan." : "Rejecting ends the case."}
        </Text>
        <Textarea
          label="Reason"
          rows={3}
          value={reason}
          onChange={(event) => setReason(event.target.value || undefined)}
        />
        {completion.error && <Alert color="red">{completion.error.message}</Alert>}
        <Group grow gap="xs">
          <Button
            leftSection={<IconCheck size={16} />}
            loading={busy(true)}
            disabled={busy(false)}
            onClick={() => completion.mutate(true)}
          >
            Approve
          </Button>
          <Button
            variant="default"
            leftSection={revises ? <IconPencil size={16} /> : <IconX size={16} />}
            loading={busy(false)}
            disabled={busy(true)}
            onClick={reject}
          >
            {revises ? "Send back" : "Reject"}
          </Button>
        </Group>
      </Stack>
    </Section>
  );
}

export function Decisions({ plan }: { plan: Plan }) {
  if (plan.decisions.length === 0) return null;
  return (
    <Section title="Decisions">
      <Stack gap="sm">
        {plan.decisions.map((decision) => (
          <div key={decision.round}>
            <Group gap={6}>
              <StatusBadge status={decision.status} />
              <Text size="xs" c="dimmed">
                Round {decision.round} · {decision.by} · <Time value={decision.at} />
              </Text>
            </Group>
            <Text size="sm" mt={4}>
              {decision.reason}
            </Text>
          </div>
        ))}
      </Stack>
    </Section>
  );
}
