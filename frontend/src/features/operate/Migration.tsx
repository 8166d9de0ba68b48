import {
  Anchor,
  Button,
  Center,
  Checkbox,
  Group,
  NativeSelect,
  Progress,
  Select,
  SimpleGrid,
  Table,
  Text,
} from "@mantine/core";
import { IconArrowsTransferUp, IconCircleCheck } from "@tabler/icons-react";
import { useEffect, useState } from "react";
import { Link } from "react-router";

import { api, type Page, type Schemas } from "../../api/client";
import { refresh, useGet } from "../../api/queries";
import { count, Empty, ListTable, Loaded, plural, Section, StatusBadge, useUrlState } from "../../ui";
import { MOST_CASES, type Question, useDryRun, useElementsOf } from "./dryRun";
import { OperatePage } from "./OperatePage";
import { type Batch, Following } from "./Progress";
import { ask } from "./Reason";

type Verdict = Schemas["MigrationVerdict"];
type Mapping = Record<string, string>;

const SHOWN = 50;

/** Steps that kept their id need no choice; the others get the proposal, which can be changed. */
function Steps({
  planned,
  question,
  verdicts,
  mapping,
  onChange,
}: {
  planned: boolean;
  question: Question;
  verdicts: Verdict[];
  mapping: Mapping;
  onChange: (own: Mapping) => void;
}) {
  const before = useElementsOf(question.definition, [...new Set(verdicts.map(({ version }) => version))]);
  const after = useElementsOf(question.definition, [question.version]);
  const gone = [...before].filter(([id]) => after.size > 0 && !after.has(id));
  const added = [...after]
    .filter(([id]) => before.size > 0 && !before.has(id))
    .map(([value, label]) => ({ value, label }));
  const kept = [...after].filter(([id]) => before.has(id)).map(([value, label]) => ({ value, label }));
  if (planned && gone.length + added.length > 0) {
    return (
      <Section
        title="Plan items that were added or removed"
        note="They are matched by id. A case stays behind while a removed one is open. An added one is new work, even if it was done under another id."
      >
        {gone.length > 0 && <Text size="sm">Removed: {gone.map(([, name]) => name).join(", ")}</Text>}
        {added.length > 0 && <Text size="sm">Added: {added.map(({ label }) => label).join(", ")}</Text>}
      </Section>
    );
  }
  if (gone.length === 0) return null;
  return (
    <Section
      title="Steps that were replaced or removed"
      note="Say where a case that stands at one of these goes on. A task that becomes one that both versions have goes to that one's people."
    >
      <SimpleGrid cols={{ base: 1, sm: 2, lg: 3 }} mt="xs">
        {gone.map(([id, name]) => (
          <NativeSelect
            key={id}
            label={`${name} becomes`}
            data={[
              { value: id, label: "Nothing: a case here stays behind" },
              ...[
                { group: "New steps", items: added },
                { group: "Steps that both versions have", items: kept },
              ].filter(({ items }) => items.length > 0),
            ]}
            value={question.mapping[id] ?? mapping[id] ?? id}
            onChange={(event) => onChange({ ...question.mapping, [id]: event.target.value })}
          />
        ))}
      </SimpleGrid>
    </Section>
  );
}

type Picking = { picked: string[]; onPick: (cases: string[]) => void };

function Verdicts({ verdicts, picked, onPick }: { verdicts: Verdict[] } & Picking) {
  const movable = verdicts.filter((verdict) => verdict.can_move).map((verdict) => verdict.case);
  const [shown, setShown] = useState(SHOWN);
  const ordered = verdicts.toSorted(
    (a, b) => Number(a.can_move) - Number(b.can_move) || (a.business_key ?? "").localeCompare(b.business_key ?? ""),
  );
  return (
    <>
      <ListTable aria-label="Verdicts">
        <Table.Thead>
          <Table.Tr>
            <Table.Th w={32} pr={0}>
              <Checkbox
                size="xs"
                aria-label="Select all that can move"
                disabled={movable.length === 0}
                checked={picked.length > 0 && picked.length === movable.length}
                indeterminate={picked.length > 0 && picked.length < movable.length}
                onChange={() => onPick(picked.length ? [] : movable)}
              />
            </Table.Th>
            <Table.Th w="32%">Case</Table.Th>
            <Table.Th w={90}>Version</Table.Th>
            <Table.Th>Verdict</Table.Th>
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {ordered.slice(0, shown).map((verdict) => (
            <Table.Tr key={verdict.case}>
              <Table.Td pr={0}>
                <Checkbox
                  size="xs"
                  aria-label={`Select ${verdict.business_key || verdict.case.slice(0, 8)}`}
                  disabled={!verdict.can_move}
                  checked={picked.includes(verdict.case)}
                  onChange={({ target }) =>
                    onPick(target.checked ? [...picked, verdict.case] : picked.filter((id) => id !== verdict.case))
                  }
                />
              </Table.Td>
              <Table.Td style={{ overflowWrap: "anywhere" }}>
                <Anchor component={Link} to={`/cases/${verdict.case}`} size="sm" fw={560}>
                  {verdict.business_key || verdict.case.slice(0, 8)}
                </Anchor>
              </Table.Td>
              <Table.Td>{verdict.version}</Table.Td>
              <Table.Td>
                <Group gap="xs" wrap="nowrap">
                  <StatusBadge status={verdict.can_move ? "passed" : "suspended"}>
                    {verdict.can_move ? "Can move" : "Stays"}
                  </StatusBadge>
                  {verdict.problems.join("; ")}
                </Group>
              </Table.Td>
            </Table.Tr>
          ))}
        </Table.Tbody>
      </ListTable>
      {shown < ordered.length && (
        <Center p="sm">
          <Button variant="subtle" size="xs" onClick={() => setShown(shown + 4 * SHOWN)}>
            Show more
          </Button>
        </Center>
      )}
    </>
  );
}

/** The batch's progress. Once its dialog closes, the dry run is out of date. */
function Moving({ batch }: { batch: Batch }) {
  useEffect(() => () => void refresh("dry-run"), []);
  return <Following started={batch} />;
}

function DryRun({ planned, ...props }: Omit<Question, "mapping"> & { planned: boolean }) {
  const [own, setOwn] = useState<Mapping>({});
  // Null until the operator picks, and until then every case that can move is meant.
  const [ticked, setTicked] = useState<Set<string> | null>(null);
  const question = { ...props, mapping: own };
  const run = useDryRun(question);

  function migrate(cases: string[]) {
    ask({
      title: `Move ${plural(cases.length, "case")} to version ${props.version}`,
      consequence:
        "They go on under that version, and the latest decisions, forms, agents and connections that it uses. Assignees, timers and subscriptions are kept. A case that has moved on since the dry run and no longer fits is left as it is.",
      action: `Move ${plural(cases.length, "case")}`,
      send: (why) => api.post("/batches", { action: "migrate", cases, version: props.version, mapping: own, why }),
      then: (batch: Batch) => <Moving batch={batch} />,
    });
  }

  return (
    <Loaded query={run.error ? { ...run, data: undefined } : run} rows={4}>
      {({ total, verdicts, mapping }) => {
        const movable = verdicts.filter((verdict) => verdict.can_move).map((verdict) => verdict.case);
        const picked = ticked ? movable.filter((id) => ticked.has(id)) : movable;
        if (total === 0) {
          return (
            <Section flush>
              <Empty icon={IconCircleCheck} color="green" title="No running case is left to move">
                To give cases a newer decision or form, choose their own version under From. A failed step can be
                retried with the latest connection or agent from its incident.
              </Empty>
            </Section>
          );
        }
        const note = run.running
          ? `Checking ${plural(total, "case")}…`
          : `${count(movable.length)} of ${plural(verdicts.length, "case")} can move. Nothing has changed yet.` +
            (total > MOST_CASES ? ` ${count(total - verdicts.length)} more follow in the next run.` : "");
        const button = (
          <Button size="xs" disabled={run.running || picked.length === 0} onClick={() => migrate(picked)}>
            Move {plural(picked.length, "case")}
          </Button>
        );
        return (
          <>
            <Steps planned={planned} question={question} verdicts={verdicts} mapping={mapping} onChange={setOwn} />
            <Section title="Dry run" note={note} actions={button} flush>
              {run.running && (
                <Progress
                  size={2}
                  radius={0}
                  aria-label="Cases checked"
                  value={(100 * verdicts.length) / Math.min(total, MOST_CASES)}
                />
              )}
              <Verdicts verdicts={verdicts} picked={picked} onPick={(cases) => setTicked(new Set(cases))} />
            </Section>
          </>
        );
      }}
    </Loaded>
  );
}

export default function Migration() {
  const [url, setUrl] = useUrlState();
  const published = useGet<Page<Schemas["Version"]>>("models", "/definitions");
  return (
    <OperatePage title="Migration" description="A case keeps the version it started on until you move it.">
      <Loaded query={published} rows={2}>
        {({ results }) => {
          const definitions = new Map(
            results.filter(({ kind }) => kind === "process" || kind === "case").map((each) => [each.key, each]),
          );
          const latest = definitions.get(url.definition ?? "");
          const versions = Array.from({ length: latest?.version ?? 0 }, (_, back) => ({
            value: String(latest!.version - back),
            label: `Version ${latest!.version - back}${back ? "" : " (latest)"}`,
          }));
          const version = Number(url.to) || latest?.version || 0;
          return (
            <>
              <Group align="flex-end" gap="sm">
                <Select
                  label="Process or case"
                  placeholder="Choose one"
                  w={280}
                  searchable
                  data={[...definitions.values()].map(({ key, name }) => ({ value: key, label: name || key }))}
                  value={latest?.key ?? null}
                  onChange={(definition) => setUrl({ definition, from: null, to: null, case: null })}
                />
                {latest && !url.case && (
                  <NativeSelect
                    label="From"
                    w={190}
                    data={[{ value: "", label: "Any older version" }, ...versions]}
                    value={url.from ?? ""}
                    onChange={(event) => setUrl({ from: event.target.value })}
                  />
                )}
                {latest && (
                  <NativeSelect
                    label="To"
                    w={190}
                    data={versions}
                    value={String(version)}
                    onChange={(event) => setUrl({ to: event.target.value })}
                  />
                )}
                {url.case && (
                  <Text size="sm" c="dimmed" pb={8}>
                    One case only.{" "}
                    <Anchor component="button" inherit underline="always" onClick={() => setUrl({ case: null })}>
                      Include the others
                    </Anchor>
                  </Text>
                )}
              </Group>
              {latest ? (
                <DryRun
                  key={JSON.stringify(url)}
                  planned={latest.kind === "case"}
                  definition={latest.key}
                  version={version}
                  from_version={Number(url.from) || undefined}
                  cases={url.case ? [url.case] : undefined}
                />
              ) : (
                <Section flush>
                  <Empty icon={IconArrowsTransferUp} title="Choose what to migrate">
                    A dry run shows which of its running cases fit the newer version before anything changes.
                  </Empty>
                </Section>
              )}
            </>
          );
        }}
      </Loaded>
    </OperatePage>
  );
}
