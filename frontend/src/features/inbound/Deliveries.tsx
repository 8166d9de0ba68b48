import { Anchor, Box, Button, Group, NativeSelect, Text } from "@mantine/core";
import { IconMailDown } from "@tabler/icons-react";
import { Link } from "react-router";

import type { Page as Listing, Schemas } from "../../api/client";
import { useGet, useList } from "../../api/queries";
import { useUser } from "../../api/session";
import { Empty, humanize, ListStates, Page, Section, StatusBadge, Time, useUrlState } from "../../ui";
import { OperatePage } from "../operate";
import { type Delivery, DeliveryRow } from "./DeliveryRow";
import classes from "./inbound.module.css";

type Connection = Schemas["InboundConnection"];

const OUTCOMES = [
  { value: "", label: "Any outcome" },
  { value: "undelivered", label: "Refused or expired" },
  ...["delivered", "waiting", "ignored"].map((value) => ({ value, label: humanize(value) })),
];

function ConnectionRow({ connection }: { connection: Connection }) {
  const { name, type, address, failure, read_at, undelivered } = connection;
  return (
    <Group className={classes.row} justify="space-between">
      <Box flex="1 1 280px">
        <Text size="sm" fw={540}>
          {name}
        </Text>
        <Text size="xs" c="dimmed">
          {humanize(type)}: {address}
          {type === "mailbox" && (read_at ? ", last read " : ", not read yet")}
          {read_at && <Time value={read_at} />}
        </Text>
        {failure && (
          <Text size="sm" mt={4}>
            {failure}
          </Text>
        )}
      </Box>
      {failure && <StatusBadge status="failed">Cannot be read</StatusBadge>}
      {undelivered > 0 && (
        <Anchor component={Link} size="sm" to={`?connection=${name}&status=undelivered`}>
          {undelivered} refused or expired
        </Anchor>
      )}
    </Group>
  );
}

export default function Deliveries() {
  const user = useUser();
  const [{ connection = "", status = "", case: ofCase }, setUrl] = useUrlState();
  const connections = useGet<Listing<Connection>>("inbound", "/inbound").data?.results ?? [];
  const where = { connection: connection || null, status: status || null, case: ofCase };
  const deliveries = useList<Delivery>("inbound", "/inbound/deliveries", where);
  const names = new Set([...connections.map(({ name }) => name), connection]);
  const Frame = user.can("operator") || user.can("auditor") ? OperatePage : Page;

  const filters = (
    <Group gap="xs">
      {ofCase && (
        <Button variant="subtle" size="xs" onClick={() => setUrl({ case: null })}>
          Show those of all cases
        </Button>
      )}
      <NativeSelect
        aria-label="Connection"
        value={connection}
        onChange={(event) => setUrl({ connection: event.currentTarget.value })}
        data={[{ value: "", label: "All connections" }, ...[...names].filter(Boolean)]}
      />
      <NativeSelect
        aria-label="Outcome"
        value={status}
        onChange={(event) => setUrl({ status: event.currentTarget.value })}
        data={OUTCOMES}
      />
    </Group>
  );
  const empty =
    connection || status || ofCase ? (
      <Empty icon={IconMailDown} title="No recent delivery matches" />
    ) : (
      <Empty icon={IconMailDown} title="Nothing has come in yet">
        A connection of the type webhook or mailbox turns each request or mail into a message, and it shows here.
      </Empty>
    );
  return (
    <Frame title="Deliveries" description="What came in through webhooks and mailboxes, and what became of it.">
      {connections.length > 0 && (
        <Section title="Connections" flush>
          {connections.map((each) => (
            <ConnectionRow key={each.name} connection={each} />
          ))}
        </Section>
      )}
      <Section title={ofCase ? "Deliveries of one case" : "Recent deliveries"} actions={filters} flush>
        <ListStates list={deliveries} empty={empty}>
          {deliveries.rows.map((delivery) => (
            <DeliveryRow key={delivery.id} delivery={delivery} />
          ))}
        </ListStates>
      </Section>
    </Frame>
  );
}
