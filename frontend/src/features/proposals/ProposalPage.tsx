import { Anchor, Button, Group, Stack, Text } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";
import { Link, useParams } from "react-router";

import { apiUrl } from "../../api/client";
import { useGet } from "../../api/queries";
import { Loaded, Page, PersonAvatar, Section, Time } from "../../ui";
import { Changes } from "./Changes";
import { Decision } from "./Decision";
import { Loosenings } from "./Loosenings";
import classes from "./Proposal.module.css";
import { Status } from "./Row";
import { Scenarios } from "./Scenarios";
import { Trials } from "./Trials";
import type { Proposal, Summary } from "./types";

const ACTS: Record<string, string> = {
  made: "proposed it",
  comment: "commented",
  approved: "signed it off",
  emergency: "published it in an emergency",
  reviewed: "reviewed it",
  rejected: "rejected it",
  withdrawn: "withdrew it",
  void: "made it void",
};

function Reach({ reached }: { reached: Summary["reached"] }) {
  if (!reached.length) return null;
  return (
    <Section title="What else it reaches" note="These do not change, but use what does." flush>
      <ul className={classes.items}>
        {reached.map(({ definition, through }, index) => (
          <Text component="li" key={index} size="sm">
            The {definition.kind} <b>{definition.name}</b> uses{" "}
            {through.map(({ kind, name }) => `the ${kind} ${name}`).join(", which uses ")}.
          </Text>
        ))}
      </ul>
    </Section>
  );
}

function History({ proposal: { events, evidence } }: { proposal: Proposal }) {
  return (
    <Section title="History">
      <Stack gap="sm">
        {events.map(({ kind, by, at, text, caveats }, index) => (
          <Group key={index} wrap="nowrap" align="flex-start" gap="xs">
            <PersonAvatar name={by} />
            <div>
              <Text size="sm">
                <b>{by}</b> {ACTS[kind]}
              </Text>
              <Text size="xs" c="dimmed">
                <Time value={at} format="full" />
              </Text>
              {[text, ...caveats].filter(Boolean).map((line, index) => (
                <Text key={index} size="sm" mt={2} className={classes.written}>
                  {line}
                </Text>
              ))}
            </div>
          </Group>
        ))}
        <Text size="xs" c="dimmed" title={evidence}>
          The signed record holds this evidence as {evidence.slice(0, 12)}…
        </Text>
      </Stack>
    </Section>
  );
}

function Report({ proposal }: { proposal: Proposal }) {
  const { id, title, status, authors, created_at, summary } = proposal;
  const description = (
    <Group gap="xs" mt={2}>
      <Status status={status} />
      <span>
        <Anchor component={Link} to="/proposals" inherit underline="always" c="inherit">
          Proposal {id}
        </Anchor>{" "}
        by {new Intl.ListFormat("en").format(authors)} · <Time value={created_at} />
      </span>
    </Group>
  );
  const download = (
    <Button
      component="a"
      href={apiUrl(`/proposals/${id}/report`)}
      download
      variant="default"
      leftSection={<IconDownload size={16} aria-hidden />}
    >
      Export the report
    </Button>
  );
  return (
    <Page title={title} description={description} actions={download}>
      <div className={classes.columns}>
        <Stack>
          {proposal.note && <blockquote className={classes.note}>{proposal.note}</blockquote>}
          <Loosenings proposal={proposal} />
          <Changes proposal={proposal} />
          <Trials proposal={proposal} />
          <Scenarios proposal={proposal} />
          <Reach reached={summary.reached} />
          {summary.warnings.length > 0 && (
            <Section title="Warnings" flush>
              <ul className={classes.items}>
                {summary.warnings.map((warning) => (
                  <Text component="li" key={warning} size="sm">
                    {warning}
                  </Text>
                ))}
              </ul>
            </Section>
          )}
        </Stack>
        <Stack className={classes.aside}>
          <Decision key={id} proposal={proposal} />
          <History proposal={proposal} />
        </Stack>
      </div>
    </Page>
  );
}

export default function ProposalPage() {
  const query = useGet<Proposal>("proposals", `/proposals/${useParams().id}`);
  return <Loaded query={query}>{(proposal) => <Report proposal={proposal} />}</Loaded>;
}
