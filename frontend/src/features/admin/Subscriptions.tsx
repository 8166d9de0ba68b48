import { Anchor, Table, Text } from "@mantine/core";
import { modals } from "@mantine/modals";
import { IconWebhook } from "@tabler/icons-react";
import { Link, useSearchParams } from "react-router";

import { useList } from "../../api/queries";
import { Empty, ListStates, Section, Time } from "../../ui";
import { AddButton, Rows, Tags } from "./parts";
import { Health, Subscription } from "./Subscription";
import { type Subscribed, SubscriptionForm } from "./SubscriptionForm";

export function Subscriptions() {
  const id = useSearchParams()[0].get("id");
  return id ? <Subscription id={id} /> : <All />;
}

function All() {
  const subscriptions = useList<Subscribed>("subscriptions", "/subscriptions");
  const add = () =>
    modals.open({ title: "New subscription", size: "lg", closeOnClickOutside: false, children: <SubscriptionForm /> });
  const empty = (
    <Empty icon={IconWebhook} title="No subscriptions">
      Add one to tell another system when a case ends, a task opens or an incident is raised.
    </Empty>
  );
  return (
    <Section
      title="Subscriptions"
      note="Kirto posts this workspace's events to each address, and signs them as Standard Webhooks."
      flush
      actions={<AddButton onClick={add}>New subscription</AddButton>}
    >
      <ListStates list={subscriptions} empty={empty}>
        <Rows headings={["Address", "Events", "State", "Added"]}>
          {subscriptions.rows.map((each) => (
            <Table.Tr key={each.id}>
              <Table.Td>
                <Anchor component={Link} to={`?id=${each.id}`} size="sm" fw={540} style={{ overflowWrap: "anywhere" }}>
                  {each.url}
                </Anchor>
                <Text size="xs" c="dimmed">
                  {each.description}
                </Text>
              </Table.Td>
              <Table.Td>
                <Tags names={each.events.includes("*") ? ["All"] : each.events} most={3} />
              </Table.Td>
              <Table.Td>
                <Health subscription={each} />
              </Table.Td>
              <Table.Td c="dimmed">
                <Time value={each.created} />
              </Table.Td>
            </Table.Tr>
          ))}
        </Rows>
      </ListStates>
    </Section>
  );
}
