import { Alert, Anchor, Button, Menu, NativeSelect, SimpleGrid } from "@mantine/core";
import { Link } from "react-router";

import { useUser } from "../../api/session";
import { count, duration, Loaded, money, Page, plural, Section, Stat, useUrlState } from "../../ui";
import { askForFullReview, FullReviews } from "../operate";
import { Disagreements } from "./Disagreements";
import { type Card, EVERY_CASE, interval, percent, type Scope, segmentName, useFigure } from "./figures";
import { Segments } from "./Segments";
import { Breakdown, Fields, Reviewers } from "./tables";
import { WhatIf } from "./WhatIf";

export function Scorecard({ scope }: { scope: Scope }) {
  const { definition, element } = scope;
  // The filters' choices come from the whole card, which is the same query while none is set.
  const whole = useFigure<Card>("report", { definition, element }).data;
  const shown = useFigure<Card>("report", scope);
  const description = (
    <>
      <Anchor component={Link} to="/insights/scorecards" inherit underline="always">
        Scorecards
      </Anchor>
      {whole && ` · ${whole.title}${whole.agent && ` · the agent ${whole.agent}`}`}
    </>
  );
  return (
    <Page title={whole?.name ?? element} description={description} actions={whole && <Actions {...{ scope, whole }} />}>
      <Loaded query={shown}>
        {(card) => (
          <>
            {card.stops.length > 0 && (
              <Section title="Under full review" flush>
                <FullReviews stops={card.stops} />
              </Section>
            )}
            {card.truncated && <Alert color="gray">This step has older answers, which are left out here.</Alert>}
            <Totals card={card} />
            <Segments card={card} scope={scope} />
            <SimpleGrid cols={{ base: 1, md: 2 }}>
              <Fields card={card} />
              <WhatIf card={card} scope={scope} />
            </SimpleGrid>
            <Breakdown card={card} />
            <Reviewers card={card} />
            <Disagreements scope={scope} total={card.total} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Actions({ scope, whole }: { scope: Scope; whole: Card }) {
  const [user, [, setUrl]] = [useUser(), useUrlState()];
  const { definition, element } = scope;
  const segments = whole.segments.filter(({ key }) => key && key !== EVERY_CASE);
  const versions = whole.versions.map(({ version, published }) => ({
    value: version,
    label: `Version ${version.slice(0, 7)}${published ? ", published" : ""}`,
  }));
  return (
    <>
      {(segments.length > 0 || scope.segment_key) && (
        <NativeSelect
          aria-label="Segment"
          maw={220}
          data={[
            { value: "", label: "All segments" },
            ...segments.map((each) => ({ value: each.key, label: segmentName(each) })),
          ]}
          value={scope.segment_key ?? ""}
          onChange={(event) => setUrl({ segment: event.target.value, answer: null })}
        />
      )}
      <NativeSelect
        aria-label="Agent version"
        data={[{ value: "", label: "All agent versions" }, ...versions]}
        value={scope.agent_version ?? ""}
        onChange={(event) => setUrl({ version: event.target.value, answer: null })}
      />
      <Button
        component={Link}
        to={`/insights/evaluations?${new URLSearchParams({ definition, element })}`}
        variant="default"
      >
        {user.may("RUN_BACKTESTS") ? "Try a change" : "Evaluations"}
      </Button>
      {user.may("SET_STOP_SWITCHES") && whole.agent && (
        <Menu position="bottom-end">
          <Menu.Target>
            <Button variant="default">Return to full review</Button>
          </Menu.Target>
          <Menu.Dropdown>
            <Menu.Item onClick={() => askForFullReview(`“${whole.name}”`, { definition, element })}>
              This step…
            </Menu.Item>
            <Menu.Item onClick={() => askForFullReview(`the agent ${whole.agent}`, { agent: whole.agent })}>
              The agent, wherever it is used…
            </Menu.Item>
          </Menu.Dropdown>
        </Menu>
      )}
    </>
  );
}

function Totals({ card: { total, currency } }: { card: Card }) {
  const { agreed, reviewed, alone, answers, mistakes, cost, tokens, agent_seconds, review_seconds } = total;
  return (
    <SimpleGrid cols={{ base: 2, md: 5 }}>
      <Stat
        label="Agreement"
        value={reviewed ? percent(agreed / reviewed) : "–"}
        note={reviewed ? `${count(agreed)} of ${count(reviewed)}; 95% interval ${interval(total)}` : "No reviews yet"}
      />
      <Stat
        label="Passed without a person"
        value={answers ? percent(alone / answers) : "–"}
        note={`${count(alone)} of ${plural(answers, "answer")}; ${plural(mistakes, "mistake")} reported later`}
      />
      <Stat
        label="Cost of an answer"
        value={cost === null ? "–" : money(cost, currency)}
        note={tokens !== null && `${count(Math.round(tokens))} tokens${cost === null ? "; Gate priced no call" : ""}`}
      />
      <Stat label="The agent's time" value={agent_seconds === null ? "–" : duration(agent_seconds)} note="Median" />
      <Stat
        label="Wait for a review"
        value={review_seconds === null ? "–" : duration(review_seconds)}
        note="Median, from when its task opened"
      />
    </SimpleGrid>
  );
}
