import { Anchor, Box, Button, Code, Group, Stack, Text } from "@mantine/core";
import { useState } from "react";
import { Link } from "react-router";

import { api, apiUrl, type Schemas } from "../../api/client";
import { showDone, showError, useAction, useGet } from "../../api/queries";
import { useUser } from "../../api/session";
import { Loaded, plural, reference, StatusBadge, Time } from "../../ui";
import classes from "./inbound.module.css";

export type Delivery = Schemas["InboundDelivery"];

/** The status whose colour each outcome takes. */
const LIKE: Record<string, string> = { delivered: "completed", received: "waiting", expired: "refused" };

function Payload({ id, type }: Delivery) {
  const path = `/inbound/deliveries/${id}`;
  return (
    <Loaded query={useGet<Schemas["InboundPayload"]>("inbound", path)} rows={2}>
      {({ headers, beginning }) => (
        <Stack gap="xs" align="flex-start">
          <Code block w="100%" className={classes.payload} tabIndex={0}>
            {[...Object.entries(headers).map(([name, text]) => `${name}: ${text}`), "", beginning].join("\n").trim()}
          </Code>
          <Anchor size="sm" href={apiUrl(`${path}/content`)} download>
            Download the {type === "mailbox" ? "mail" : "body"}
          </Anchor>
        </Stack>
      )}
    </Loaded>
  );
}

export function DeliveryRow({ delivery }: { delivery: Delivery }) {
  const { id, status, name, key, reason, repeats } = delivery;
  const [open, setOpen] = useState(false);
  const mayRepeat = useUser().can("operator") && delivery.can_repeat;
  const again = useAction(() => api.post<Delivery>(`/inbound/deliveries/${id}/again`), {
    refresh: ["inbound"],
    onSuccess: (now) =>
      now.can_repeat ? showError(now.reason) : showDone(now.status === "delivered" ? "Delivered" : now.reason),
  });
  return (
    <Stack className={classes.row} gap="xs">
      <Group align="flex-start" gap="xs">
        <Box w={92}>
          <StatusBadge status={LIKE[status] ?? status}>{status[0]!.toUpperCase() + status.slice(1)}</StatusBadge>
        </Box>
        <Box flex="1 1 280px" miw={0}>
          <Text size="sm" fw={540} lineClamp={2}>
            {delivery.summary || (delivery.type === "mailbox" ? "A mail" : "A request")}
          </Text>
          <Text size="xs" c="dimmed">
            {delivery.connection}, <Time value={delivery.received_at} />
            {name && ` · message ${name}`}
            {key !== null && ` · key ${key}`}
            {repeats > 0 && ` · ${plural(repeats, "repeat")}`}
          </Text>
          {reason && (
            <Text size="sm" mt={2}>
              {reason}
            </Text>
          )}
        </Box>
        <Group gap="sm">
          {delivery.cases.map((each) => (
            <Anchor key={each} component={Link} size="sm" to={`/cases/${each}`}>
              Case {reference({ id: each, business_key: null })}
            </Anchor>
          ))}
          {delivery.kept && (
            <Anchor component="button" size="sm" aria-expanded={open} onClick={() => setOpen(!open)}>
              {open ? "Hide" : "Show"} what came
            </Anchor>
          )}
          {mayRepeat && (
            <Button variant="default" size="xs" loading={again.isPending} onClick={() => again.mutate()}>
              Deliver again
            </Button>
          )}
        </Group>
      </Group>
      {open && delivery.kept && <Payload {...delivery} />}
    </Stack>
  );
}
