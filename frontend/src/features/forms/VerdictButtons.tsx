import { Button, Group } from "@mantine/core";
import { IconCheck, IconX } from "@tabler/icons-react";

type Props = {
  yes?: string;
  no?: string;
  mayApprove?: boolean;
  mayReject?: boolean;
  disabled?: boolean;
  /** The answer that is on its way. */
  sending?: boolean;
  onAnswer: (approved: boolean) => void;
};

export function VerdictButtons({
  yes = "Approve",
  no = "Reject",
  mayApprove = true,
  mayReject = true,
  disabled,
  sending,
  onAnswer,
}: Props) {
  return (
    <Group grow gap="xs">
      {mayApprove && (
        <Button
          leftSection={<IconCheck size={16} />}
          loading={sending === true}
          disabled={disabled || sending === false}
          onClick={() => onAnswer(true)}
        >
          {yes}
        </Button>
      )}
      {mayReject && (
        <Button
          variant="default"
          leftSection={<IconX size={16} />}
          loading={sending === false}
          disabled={disabled || sending === true}
          onClick={() => onAnswer(false)}
        >
          {no}
        </Button>
      )}
    </Group>
  );
}
