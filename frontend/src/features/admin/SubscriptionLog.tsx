import { Anchor, Button, Group, NativeSelect, Stack, Table, Text } from "@mantine/core";
import { modals } from "@mantine/modals";
import { IconSend } from "@tabler/icons-react";
import { useState } from "react";
import { Link } from "react-router";

import { api, type Schemas } from "../../api/client";
import { useAction, useList } from "../../api/queries";
import { Empty, Json, ListStates, plural, Section, StatusBadge, Time } from "../../ui";
import { Actions, RowButton, Rows } from "./parts";
import type { Subscribed } from "./SubscriptionForm";

type Delivery = Schemas["EventDelivery"];

const STATUSES = [
  { value: "", label: "All deliveries" },
  { value: "waiting", label: "Waiting" },
  { value: "failed", label: "Failed" },
  { value: "delivered", label: "Delivered" },
];

function answer({ status, error, milliseconds }: Schemas["EventAttempt"]): string {
  return status === null ? error : `Answered ${status} in ${milliseconds} ms. ${error}`;
}

export function SubscriptionLog({ subscription }: { subscription: Subscribed }) {
  const path = `/subscriptions/${subscription.id}`;
  const [status, setStatus] = useState("");
  const log = useList<Delivery>("subscriptions", `${path}/deliveries`, { status });
  const resend = useAction((body: { delivery?: number }) => api.post(`${path}/resend`, body), {
    refresh: ["subscriptions"],
  });
  const actions = (
    <Group gap="xs">
      {subscription.waiting + subscription.failed > 0 && (
        <Button variant="default" size="xs" loading={resend.isPending} onClick={() => resend.mutate({})}>
          Send all undelivered now
        </Button>
      )}
      <NativeSelect
        aria-label="Which deliveries"
        size="xs"
        data={STATUSES}
        value={status}
        onChange={(event) => setStatus(event.target.value)}
      />
    </Group>
  );
  return (
    <Section title="Deliveries" note="The last 30 days, newest first." flush actions={actions}>
      <ListStates list={log} empty={<Empty icon={IconSend} title="No deliveries" />}>
        <Rows headings={["Event", "Happened", "State", "Last attempt", ""]}>
          {log.rows.map((delivery) => (
            <Row
              key={delivery.id}
              delivery={delivery}
              paused={subscription.paused}
              onResend={() => resend.mutate({ delivery: delivery.id })}
            />
          ))}
        </Rows>
      </ListStates>
    </Section>
  );
}

function Row({ delivery, paused, onResend }: { delivery: Delivery; paused: boolean; onResend: () => void }) {
  const { event, status, attempts, next_attempt } = delivery;
  const last = attempts.at(-1);
  const show = () => modals.open({ title: event.type, size: "lg", children: <Details delivery={delivery} /> });
  return (
    <Table.Tr>
      <Table.Td>
        <Text size="sm" fw={540}>
          {event.type}
        </Text>
        {event.case && (
          <Anchor component={Link} to={`/cases/${event.case}`} size="xs">
            {String(event.data.business_key ?? `Case ${event.case.slice(0, 8)}`)}
          </Anchor>
        )}
      </Table.Td>
      <Table.Td c="dimmed">
        <Time value={event.time} />
      </Table.Td>
      <Table.Td>
        <StatusBadge status={status === "delivered" ? "completed" : status}>
          {STATUSES.find(({ value }) => value === status)?.label}
        </StatusBadge>
      </Table.Td>
      <Table.Td>
        <Text size="sm">{last ? answer(last) : "None yet"}</Text>
        <Text size="xs" c="dimmed">
          {attempts.length > 1 && `${plural(attempts.length, "attempt")}. `}
          {last && next_attempt && !paused && (
            <>
              The next is at <Time value={next_attempt} format="time" />.
            </>
          )}
        </Text>
      </Table.Td>
      <Actions>
        <RowButton of={event.type} onClick={show}>
          Details
        </RowButton>
        <RowButton of={event.type} onClick={onResend}>
          Send again
        </RowButton>
      </Actions>
    </Table.Tr>
  );
}

function Details({ delivery }: { delivery: Delivery }) {
  return (
    <Stack gap="xs">
      <Json value={delivery.event} />
      {delivery.attempts.map((attempt) => (
        <Text key={attempt.at} size="sm">
          <Time value={attempt.at} format="full" />: {answer(attempt)}
        </Text>
      ))}
    </Stack>
  );
}
