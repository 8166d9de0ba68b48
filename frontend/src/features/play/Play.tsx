import { Button, Divider, Group, Stack, Text, TextInput } from "@mantine/core";
import { Suspense, useMemo, useState } from "react";

import { api } from "../../api/client";
import { showError, useAction, useGet } from "../../api/queries";
import type { Values } from "../../api/types";
import { Loaded, Loading, StatusBadge, Time, Variables } from "../../ui";
import { DIAGRAMS } from "../diagrams";
import type { Draft } from "../editing";
import { Entry } from "../forms";
import { inWords, Labelled } from "../lists";
import { elementsIn, lineAt, momentsOf, rowsOf, standingAt, Timeline } from "../timeline";
import { fieldsOf, Moves } from "./Moves";
import classes from "./Play.module.css";
import { Scenarios } from "./Scenarios";
import { TrackRecords } from "./TrackRecords";
import type { Coverage, Played, Run, Step } from "./types";

function withoutLastStep(run: Run): Run {
  const steps = run.steps.slice(0, -1);
  return { ...run, steps, scripted: run.scripted && Math.min(run.scripted, steps.length) };
}

function SaveScenario({ model, run }: { model: number; run: Run }) {
  const [name, setName] = useState("");
  const save = useAction(() => api.post(`/models/${model}/scenarios`, { name, ...run }), {
    refresh: ["scenarios"],
    done: "Saved as a scenario",
    onSuccess: () => setName(""),
  });
  return (
    <Group gap={6} align="flex-end" wrap="nowrap">
      <TextInput
        size="xs"
        flex={1}
        label="Save this run as a scenario"
        placeholder="What it shows"
        value={name}
        onChange={(event) => setName(event.currentTarget.value)}
      />
      <Button
        size="xs"
        variant="default"
        disabled={!name.trim()}
        loading={save.isPending}
        onClick={() => save.mutate()}
      >
        Save
      </Button>
    </Group>
  );
}

/** The draft on the real engine. The server keeps nothing, so each step sends the whole run. */
export default function Play({ draft: { model, content, saving } }: { draft: Draft }) {
  const path = `/models/${model.id}`;
  const saved = saving.state === "saved";
  const start = useGet<{ form: Values | null }>("scenarios", saved ? `${path}/play` : null, {}, model.revision);
  const coverage = useGet<Coverage>("scenarios", saved ? `${path}/scenarios` : null, {}, model.revision);
  const [{ run, played }, setPlay] = useState<{ run?: Run; played?: Played }>({});
  const [starter, setStarter] = useState("");
  const [selected, setSelected] = useState<number | null>(null);

  async function play(next: Run) {
    setPlay({ run: next, played: await api.post<Played>(`${path}/play`, next) });
    setSelected(null);
  }
  const take = (step: Step) => play({ ...run!, steps: [...run!.steps, step] });
  const tell = (step: Step) => void take(step).catch(showError);

  const elements = useMemo(() => elementsIn(content), [content]);
  const nameOf = (id: string) => elements.get(id)?.name || played?.names[id] || id;
  const moments = useMemo(() => momentsOf(played?.links ?? []), [played]);
  const rows = useMemo(() => rowsOf(moments, (_, id) => elements.get(id)), [moments, elements]);
  const row = useMemo(() => lineAt(rows, selected), [rows, selected]);
  const standing = useMemo(() => standingAt(moments, row?.until ?? Infinity, moments[0]?.model ?? ""), [moments, row]);
  const uncovered = useMemo(
    () =>
      Object.fromEntries(
        (coverage.data?.scenarios.length ? coverage.data.uncovered : []).map((id) => [id, ["uncovered"]]),
      ),
    [coverage.data],
  );
  const Diagram = DIAGRAMS[model.type]!;

  return (
    <div className={classes.play}>
      <div className={classes.diagram}>
        <Suspense fallback={<Loading />}>
          <Diagram
            xml={content}
            markers={played ? standing.markers : uncovered}
            badges={standing.badges}
            selected={row?.entry.element}
          />
        </Suspense>
      </div>
      {played && (
        <div className={classes.past}>
          <Timeline rows={rows} selected={row} onSelect={setSelected} />
          <section aria-label="Variables" tabIndex={0}>
            <Variables values={standing.variables} />
          </section>
        </div>
      )}
      <Stack component="aside" aria-label="Play" className={classes.side} tabIndex={0}>
        {run && played ? (
          <>
            <Group justify="space-between">
              <Group gap="xs">
                <StatusBadge status={played.status} />
                <Text size="xs" c="dimmed">
                  <Time value={played.now} format="full" />
                </Text>
              </Group>
              <Group gap={4}>
                <Button
                  size="compact-xs"
                  variant="subtle"
                  disabled={!run.steps.length}
                  onClick={() => void play(withoutLastStep(run)).catch(showError)}
                >
                  Step back
                </Button>
                <Button size="compact-xs" variant="subtle" onClick={() => setPlay({})}>
                  Start over
                </Button>
              </Group>
            </Group>
            <Labelled
              values={played.fields.map(({ label, value, type = "text", currency }) => [
                label,
                inWords(value, type, currency) || "—",
              ])}
            />
            {played.moves.length > 0 && (
              <TrackRecords autonomies={played.autonomies} steps={run.steps} nameOf={nameOf} tell={tell} />
            )}
            {played.moves.length + played.incidents.length > 0 && (
              <Moves
                key={run.steps.length}
                moves={played.moves}
                incidents={played.incidents}
                variables={standing.variables}
                nameOf={nameOf}
                take={take}
                tell={tell}
              />
            )}
            <SaveScenario model={model.id} run={run} />
          </>
        ) : (
          <>
            <div>
              <Text fw={600}>Play this draft</Text>
              <Text size="xs" c="dimmed">
                It runs on the real engine. Nothing is published, and no model or tool is called.
              </Text>
            </div>
            <Loaded query={start}>
              {({ form }) => (
                <Entry
                  name={`play/${model.id}`}
                  form={form}
                  editable={fieldsOf(form)}
                  values={{}}
                  action="Play"
                  onSubmit={(variables) => play({ variables, steps: [], by: starter.trim() })}
                >
                  <TextInput
                    size="xs"
                    label="Started by"
                    placeholder="Someone who does none of its tasks"
                    autoCapitalize="none"
                    value={starter}
                    onChange={(event) => setStarter(event.currentTarget.value)}
                  />
                </Entry>
              )}
            </Loaded>
          </>
        )}
        <Divider />
        <Loaded query={coverage} rows={2}>
          {(result) => (
            <Scenarios model={model.id} coverage={result} onLoad={(loaded) => void play(loaded).catch(showError)} />
          )}
        </Loaded>
      </Stack>
    </div>
  );
}
