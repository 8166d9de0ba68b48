import { Anchor, Badge, Button, Checkbox, Group, Table, Text } from "@mantine/core";
import { IconCircleCheck } from "@tabler/icons-react";
import { useState } from "react";
import { Link } from "react-router";

import type { Schemas } from "../../api/client";
import { useGet, useList } from "../../api/queries";
import { useUser } from "../../api/session";
import { count, Empty, humanize, ListStates, ListTable, Loaded, plural, Section, Time, useUrlState } from "../../ui";
import { useElementNames } from "../cases";
import { Remedies } from "./ActionMenu";
import type { Target } from "./actions";
import { MOST_CASES } from "./dryRun";
import classes from "./operate.module.css";
import { OperatePage } from "./OperatePage";

type Cause = Schemas["IncidentCause"];
type Incident = Schemas["Incident"];

// An incident of the whole case has no element, and the API takes no empty filter.
const filterOf = ({ definition, element, code }: Cause) => ({ definition, code, ...(element && { element }) });
const searchOf = (cause: Cause) => new URLSearchParams(filterOf(cause)).toString();
const reference = (incident: Incident) => incident.business_key || incident.case.slice(0, 8);
const inWords = (code: string) => humanize(/\p{Ll}/u.test(code) ? code : code.toLowerCase()).replace(/^Http/, "HTTP");

function useStep(cause: Cause, version?: number): string {
  return useElementNames(cause.definition, version).get(cause.element) ?? (cause.element || "The whole case");
}

function CauseLink({ cause, current }: { cause: Cause; current: boolean }) {
  return (
    <Link to={`?${searchOf(cause)}`} className={`${classes.row} ${classes.cause}`} aria-current={current || undefined}>
      <Group justify="space-between" wrap="nowrap" gap="xs">
        <Text size="sm" fw={560}>
          {inWords(cause.code)}
        </Text>
        <Badge color="red">{count(cause.count)}</Badge>
      </Group>
      <Text size="xs" c="dimmed">
        {cause.name} · {useStep(cause)}
      </Text>
    </Link>
  );
}

function OfCause({ cause }: { cause: Cause }) {
  const incidents = useList<Incident>("incidents", "/incidents", filterOf(cause));
  const [ticked, setTicked] = useState<string[]>([]);
  const operates = useUser().can("operator");
  const step = useStep(cause, incidents.rows[0]?.version);
  const chosen = incidents.rows.filter(({ id }) => ticked.includes(id));
  const only = chosen.length === 1 ? chosen[0] : cause.count === 1 ? incidents.rows[0] : undefined;
  const total = chosen.length || cause.count;
  const place = { ...cause, version: (chosen[0] ?? incidents.rows[0])?.version };
  const target: Target = only
    ? { name: reference(only), place, path: `/incidents/${only.id}`, outlived: only.outlived }
    : {
        name: step,
        place,
        outlived: chosen.length > 0 && chosen.every(({ outlived }) => outlived),
        ...(chosen.length
          ? { incidents: chosen.map(({ id }) => id), cases: new Set(chosen.map((each) => each.case)).size }
          : { where: { ...filterOf(cause), raised_until: cause.newest } }),
      };
  const asksOutcome = cause.code === "OUTCOME_UNKNOWN";
  // Whether a call took effect is a fact about that one call, so those must be picked.
  const remedies =
    asksOutcome && !only && chosen.length === 0 ? (
      <Text size="sm" c="dimmed">
        Tick the calls that you have checked.
      </Text>
    ) : (
      <Remedies
        target={target}
        asksOutcome={asksOutcome}
        asksAgain={cause.code === "APPROVAL_MISSING"}
        suffix={
          only
            ? ""
            : chosen.length
              ? ` ${count(total)}`
              : total > MOST_CASES
                ? ` the oldest ${count(MOST_CASES)}`
                : ` all ${count(total)}`
        }
      />
    );
  return (
    <Section
      title={`${inWords(cause.code)} at ${step}`}
      note={`${cause.name} · ${cause.code} · ${plural(cause.count, "incident")}`}
      actions={operates && remedies}
      flush
    >
      <ListStates list={incidents} empty={<Empty title="These are resolved" />}>
        <ListTable minWidth={560} aria-label="Incidents of this cause">
          <Table.Thead>
            <Table.Tr>
              {operates && (
                <Table.Th w={32} pr={0}>
                  <Checkbox
                    size="xs"
                    aria-label="Select all that are shown"
                    checked={chosen.length === incidents.rows.length}
                    indeterminate={chosen.length > 0 && chosen.length < incidents.rows.length}
                    onChange={() => setTicked(chosen.length ? [] : incidents.rows.map(({ id }) => id))}
                  />
                </Table.Th>
              )}
              <Table.Th>Case</Table.Th>
              <Table.Th>What went wrong</Table.Th>
              <Table.Th>Since</Table.Th>
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {incidents.rows.map((incident) => (
              <Table.Tr key={incident.id} bg={ticked.includes(incident.id) ? "var(--selected)" : undefined}>
                {operates && (
                  <Table.Td pr={0}>
                    <Checkbox
                      size="xs"
                      aria-label={`Select ${reference(incident)}`}
                      checked={ticked.includes(incident.id)}
                      onChange={(event) =>
                        setTicked(
                          event.target.checked ? [...ticked, incident.id] : ticked.filter((id) => id !== incident.id),
                        )
                      }
                    />
                  </Table.Td>
                )}
                <Table.Td maw={200}>
                  <Anchor component={Link} to={`/cases/${incident.case}`} size="sm" fw={560}>
                    {reference(incident)}
                  </Anchor>
                </Table.Td>
                <Table.Td>
                  <Text size="sm" lineClamp={6} title={incident.message} style={{ overflowWrap: "anywhere" }}>
                    {incident.message}
                  </Text>
                </Table.Td>
                <Table.Td c="dimmed" style={{ whiteSpace: "nowrap" }}>
                  <Time value={incident.raised_at} />
                </Table.Td>
              </Table.Tr>
            ))}
          </Table.Tbody>
        </ListTable>
      </ListStates>
    </Section>
  );
}

export default function Incidents() {
  const causes = useGet<Schemas["IncidentCauses"]>("incidents", "/incidents/causes");
  const [url] = useUrlState();
  const running = (
    <Button component={Link} to="/cases?status=running" variant="default">
      See the running cases
    </Button>
  );
  return (
    <OperatePage title="Incidents" description="What needs an operator, grouped by cause.">
      <Loaded query={causes} rows={5}>
        {({ results }) => {
          const current =
            results.find(
              (each) =>
                each.definition === url.definition && each.code === url.code && each.element === (url.element ?? ""),
            ) ?? results[0];
          return current ? (
            <div className={classes.queue}>
              <Section flush>
                <nav aria-label="Causes">
                  {results.map((cause) => (
                    <CauseLink key={searchOf(cause)} cause={cause} current={cause === current} />
                  ))}
                </nav>
              </Section>
              <OfCause key={searchOf(current)} cause={current} />
            </div>
          ) : (
            <Section flush>
              <Empty icon={IconCircleCheck} color="green" title="No open incident" action={running}>
                A case that cannot go on shows here at once.
              </Empty>
            </Section>
          );
        }}
      </Loaded>
    </OperatePage>
  );
}
