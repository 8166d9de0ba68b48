import { Badge, Box, Group, Text } from "@mantine/core";

import type { Schemas } from "../../api/client";
import { RowLink, Time } from "../../ui";

const STATUSES: Record<string, [label: string, color: string]> = {
  open: ["Waits for sign-off", "blue"],
  approved: ["Signed off", "green"],
  emergency: ["Emergency, not reviewed", "red"],
  reviewed: ["Emergency, reviewed", "yellow"],
  rejected: ["Rejected", "red"],
  withdrawn: ["Withdrawn", "gray"],
  void: ["Void", "gray"],
};

export function Status({ status }: { status: string }) {
  const [label, color] = STATUSES[status] ?? [status, "gray"];
  return (
    <Badge color={color} miw="fit-content">
      {label}
    </Badge>
  );
}

export function Row({ proposal }: { proposal: Schemas["ProposalRow"] }) {
  return (
    <RowLink to={`/proposals/${proposal.id}`}>
      <Group justify="space-between" gap={6}>
        <Box miw={0} flex="1 1 180px">
          <Text size="sm" fw={540} truncate>
            {proposal.title}
          </Text>
          <Text size="xs" c="dimmed" truncate>
            Proposal {proposal.id} by {proposal.by} · <Time value={proposal.created_at} />
            {proposal.note && ` · ${proposal.note}`}
          </Text>
        </Box>
        <Group gap={5}>
          {proposal.loosens > 0 && <Badge color="yellow">Loosens control</Badge>}
          <Status status={proposal.status} />
        </Group>
      </Group>
    </RowLink>
  );
}
