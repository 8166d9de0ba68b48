import { Badge, Button, Group, Stack, Text } from "@mantine/core";
import { modals } from "@mantine/modals";
import { useNavigate } from "react-router";

import { api } from "../../api/client";
import { useAction, useGet } from "../../api/queries";
import { confirm, count, Loaded, Section, Time } from "../../ui";
import { Tags } from "./parts";
import { SubscriptionLog } from "./SubscriptionLog";
import { RotationForm, type Subscribed, SubscriptionForm } from "./SubscriptionForm";

export function Health({ subscription: { paused, waiting, failed } }: { subscription: Subscribed }) {
  return (
    <Group gap={4}>
      {paused && <Badge color="yellow">Paused</Badge>}
      {waiting > 0 && <Badge color="blue">{count(waiting)} waiting</Badge>}
      {failed > 0 && <Badge color="red">{count(failed)} failed</Badge>}
      {!paused && waiting + failed === 0 && <Badge color="green">Up to date</Badge>}
    </Group>
  );
}

export function Subscription({ id }: { id: string }) {
  const found = useGet<Subscribed>("subscriptions", `/subscriptions/${encodeURIComponent(id)}`);
  return (
    <Loaded query={found} rows={3}>
      {(subscription) => (
        <>
          <Section title={subscription.description || "Subscription"} actions={<Health subscription={subscription} />}>
            <Stack gap="sm">
              <Text size="sm" fw={540} style={{ overflowWrap: "anywhere" }}>
                {subscription.url}
              </Text>
              <Tags names={subscription.events.includes("*") ? ["All events"] : subscription.events} most={20} />
              {new Date(subscription.former_secret_until ?? 0) > new Date() && (
                <Text size="sm" c="dimmed">
                  The former secret signs as well until <Time value={subscription.former_secret_until} format="full" />.
                </Text>
              )}
              <Buttons subscription={subscription} />
            </Stack>
          </Section>
          <SubscriptionLog subscription={subscription} />
        </>
      )}
    </Loaded>
  );
}

function Buttons({ subscription }: { subscription: Subscribed }) {
  const { id, paused } = subscription;
  const path = `/subscriptions/${id}`;
  const navigate = useNavigate();
  const refresh = ["subscriptions"];
  const test = useAction(() => api.post(`${path}/test`), { refresh });
  const pause = useAction(() => api.patch(path, { paused: !paused }), { refresh });
  const remove = useAction(() => api.delete(path), { onSuccess: () => void navigate("/admin/subscriptions") });
  const actions = {
    "Send a test event": () => test.mutate(),
    Change: () =>
      modals.open({
        title: "Change the subscription",
        size: "lg",
        children: <SubscriptionForm existing={subscription} />,
      }),
    [paused ? "Resume" : "Pause"]: () => pause.mutate(),
    "Rotate the secret": () =>
      modals.open({ title: "Rotate the secret", closeOnClickOutside: false, children: <RotationForm id={id} /> }),
  };
  const askToRemove = () =>
    confirm({
      title: "Remove the subscription?",
      consequence: "Its log is deleted, and events that are still waiting are not sent.",
      action: "Remove",
      onConfirm: () => remove.mutate(),
    });
  return (
    <Group gap="xs">
      {Object.entries(actions).map(([label, act], place) => (
        <Button key={place} variant="default" size="xs" onClick={act}>
          {label}
        </Button>
      ))}
      <Button variant="subtle" color="red" size="xs" onClick={askToRemove}>
        Remove
      </Button>
    </Group>
  );
}
