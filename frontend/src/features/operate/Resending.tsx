/** What an operator sees before a request leaves again. */
import { Checkbox, Paper, Radio, Stack, Text } from "@mantine/core";

import type { Schemas } from "../../api/client";
import { Variables } from "../../ui";

export type Remedies = Schemas["StepRemedies"];
export type Which = "same" | "todays";

export function Request({ title, request }: { title: string; request: Schemas["OutgoingRequest"] }) {
  return (
    <Paper component="section" aria-label={title} withBorder p="sm">
      <Text size="xs" fw={600} c="dimmed" mb={4}>
        {title}
      </Text>
      <Variables exact values={{ ...(request.address && { endpoint: request.address }), ...request.inputs }} />
    </Paper>
  );
}

type Props = { remedies: Remedies; which: Which | null; onChange: (which: Which) => void };

export function WhichRequest({ remedies, which, onChange }: Props) {
  if (remedies.no_todays) {
    return (
      <Text size="sm" c="dimmed">
        No new request can be made from today&apos;s values. {remedies.no_todays}
      </Text>
    );
  }
  if (!remedies.todays) return null;
  return (
    <Radio.Group
      label="The case's values have changed since this request was made"
      value={which}
      onChange={(value) => onChange(value as Which)}
    >
      <Stack gap="xs" mt="xs">
        <Radio value="todays" label="Send a new request from today's values" />
        <Radio value="same" label="Send the old request as it was" />
      </Stack>
    </Radio.Group>
  );
}

type LatestProps = { newer: Remedies["newer"]; many: boolean; checked: boolean; onChange: (on: boolean) => void };

/** Among many cases, some may be behind though the first is not. */
export function Latest({ newer, many, checked, onChange }: LatestProps) {
  if (newer.length === 0 && !many) return null;
  const named = newer.map(
    ({ kind, key, version, address }) => `version ${version} of the ${kind} ${key}${address ? ` (${address})` : ""}`,
  );
  const what = named.join(" and ") || "the latest version of what this step uses";
  return (
    <Checkbox
      label="Use the latest connection or agent"
      description={`From here on, ${many ? "each" : "the"} case uses ${what}. Otherwise it keeps the version that it has.`}
      checked={checked}
      onChange={(event) => onChange(event.currentTarget.checked)}
    />
  );
}
