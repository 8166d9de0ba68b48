import { ActionIcon, Anchor, Badge, Box, Group, Menu, Text, Title } from "@mantine/core";
import { IconDots } from "@tabler/icons-react";
import { Link } from "react-router";

import { useUser } from "../../api/session";
import type { Case } from "../../api/types";
import { CaseStatus, inboundSender, Time, useTitle } from "../../ui";
import { TryMenu } from "../backtest";
import { FieldValues } from "../lists";
import { CaseItems } from "../operate";
import { isPlan, MplpItems, PlanLink } from "../plans";
import classes from "./CasePage.module.css";
import { Proof } from "./Proof";
import { RetentionItems } from "./Retention";

function Starter({ of }: { of: Case }) {
  const sender = inboundSender(of.starter ?? "");
  if (!useUser().may("READ_DELIVERIES") || !sender) return of.starter && `by ${sender ?? of.starter} `;
  return (
    <>
      by{" "}
      <Anchor component={Link} to={`/incidents/deliveries?case=${of.id}`} inherit underline="always">
        {sender}
      </Anchor>{" "}
    </>
  );
}

export function Header({ of, links }: { of: Case; links: number }) {
  const user = useUser();
  const title = `${of.name || of.definition} · ${of.business_key ?? of.id.slice(0, 8)}`;
  useTitle(title);
  return (
    <Group className={classes.header} justify="space-between">
      <Box flex="1 1 300px" miw={0}>
        <Group gap="2px 12px" mb={2}>
          <Title order={1} size="h2">
            {title}
          </Title>
          <CaseStatus row={of} />
          {of.legal_hold && <Badge color="yellow">Legal hold</Badge>}
        </Group>
        <Text size="xs" c="dimmed">
          <Anchor
            component={Link}
            to={`/cases?definition=${encodeURIComponent(of.definition)}`}
            inherit
            underline="always"
          >
            {of.definition}
          </Anchor>{" "}
          version {of.version} · started <Starter of={of} />
          <Time value={of.started_at} />
        </Text>
        <FieldValues of={of} />
      </Box>
      <Group gap="xs">
        <PlanLink of={of} />
        {!of.erased_at && <TryMenu caseId={of.id} title={title} savable={!isPlan(of)} />}
        <Proof caseId={of.id} links={links} exports={<MplpItems of={of} />} />
        {user.can("operator") && !of.erased_at && (
          <Menu position="bottom-end">
            <Menu.Target>
              <ActionIcon variant="default" size="input-sm" aria-label="More actions">
                <IconDots size={16} aria-hidden />
              </ActionIcon>
            </Menu.Target>
            <Menu.Dropdown>
              <CaseItems of={of} />
              <RetentionItems of={of} />
            </Menu.Dropdown>
          </Menu>
        )}
      </Group>
    </Group>
  );
}
