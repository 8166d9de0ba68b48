import { Button, Group, NativeSelect, Slider, Text } from "@mantine/core";
import { IconEraser } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { Suspense, useEffect, useMemo, useState } from "react";
import { useParams } from "react-router";

import { api } from "../../api/client";
import { type Pin, pinsOf } from "../../api/record";
import type { Case } from "../../api/types";
import { CaseFiles, Empty, Loaded, Loading, useUrlState, Variables } from "../../ui";
import { DIAGRAMS } from "../diagrams";
import type { Located } from "../operate";
import { isPlan } from "../plans";
import { lineAt, type Lookup, momentsOf, positionOf, rowsOf, standingAt, Timeline } from "../timeline";
import { Answers } from "./Answers";
import { momentOfJob } from "./calls";
import classes from "./CasePage.module.css";
import { Header } from "./Header";
import { Present } from "./Present";
import { useDrawings } from "./sources";
import { StepDetail } from "./StepDetail";
import { useRecord } from "./useRecord";
import { StatusOnly } from "./StatusOnly";

const modelOf = (pin: Pin) => `${pin.kind}:${pin.key}`;

function Story({ of, refetch }: { of: Case; refetch: () => unknown }) {
  const links = useRecord(of.id);
  useEffect(() => void refetch(), [links.length, refetch]);
  const moments = useMemo(() => momentsOf(links), [links]);
  const everPinned = useMemo(
    () => [
      ...new Map(moments.flatMap(({ entry }) => pinsOf(entry) ?? []).map((pin) => [pin.hash + pin.key, pin])).values(),
    ],
    [moments],
  );
  const drawings = useDrawings(of.id, everPinned);
  const lookup = useMemo<Lookup>(
    () => (model, id) =>
      drawings.findLast((each) => modelOf(each.pin) === model && each.elements.has(id))?.elements.get(id),
    [drawings],
  );
  const rows = useMemo(() => rowsOf(moments, lookup), [moments, lookup]);

  // While the slider is dragged the URL waits, since browsers limit how often it may change.
  const [url, setUrl] = useUrlState();
  const [dragged, setDragged] = useState<number | null>(null);
  const step = url.step ?? momentOfJob(moments, url.job);
  const linked = useMemo(() => lineAt(rows, step === undefined ? null : Number(step)), [rows, step]);
  const row = dragged === null ? linked : rows[dragged];
  const position = row ? positionOf(rows, row) : null;
  const select = (index: number | null | undefined) => setUrl({ step: index, model: null, job: null });

  const own = `${of.kind}:${of.definition}`;
  const model = url.model ?? (row?.model || own);
  const until = row?.until ?? Infinity;
  const standing = useMemo(() => standingAt(moments, until, model, row?.index), [moments, until, model, row?.index]);
  const pin = standing.pins.find((each) => modelOf(each) === model);
  const drawing = drawings.find((each) => each.pin.hash === pin?.hash);
  const entered = useMemo(() => [...new Set(moments.map((each) => each.model))], [moments]);
  const Diagram = DIAGRAMS[pin?.kind === "case" ? "cmmn" : "bpmn"]!;

  function locate(element: string): Located {
    const within = moments.findLast(({ entry }) => entry.element === element)?.model ?? own;
    const name = [within, ...entered].map((each) => lookup(each, element)?.name).find(Boolean) ?? element;
    // A plan's steps are in no published model.
    const pinned = isPlan(of) ? undefined : standing.pins.find((each) => modelOf(each) === within);
    return { name, place: pinned && { definition: pinned.key, version: pinned.version, element } };
  }

  function selectElement(id: string | null) {
    const lines = [...rows.flatMap((each) => each.parts), ...rows];
    const found = lines.findLast((each) => each.model === model && each.entry.element === id);
    if (found) select(found.index);
  }

  return (
    <div className={classes.page}>
      <Header of={of} links={links.length} />
      <div className={classes.diagram}>
        {of.erased_at ? (
          <Empty icon={IconEraser} title="This case's data was erased">
            The timeline keeps the kind, element and time of each step, and the record still verifies.
          </Empty>
        ) : (
          <Suspense fallback={<Loading />}>
            {drawing ? (
              <Diagram
                xml={drawing.xml}
                markers={standing.markers}
                badges={standing.badges}
                selected={row?.entry.element}
                onSelect={selectElement}
              />
            ) : (
              <Loading />
            )}
          </Suspense>
        )}
        {entered.length > 1 && !of.erased_at && (
          <NativeSelect
            className={classes.models}
            size="xs"
            aria-label="Model shown"
            value={model}
            data={entered.map((value) => ({ value, label: value.replace(/^\w+:/, "") }))}
            onChange={(event) => setUrl({ model: event.currentTarget.value })}
          />
        )}
      </div>
      <Group className={classes.slider} wrap="nowrap">
        <Slider
          flex={1}
          size="sm"
          thumbLabel="Step in the case's history"
          label={null}
          max={Math.max(rows.length - 1, 1)}
          value={position ?? Math.max(rows.length - 1, 0)}
          onChange={setDragged}
          onChangeEnd={(at) => {
            select(rows[at]?.index);
            setDragged(null);
          }}
        />
        <Text size="xs" c="dimmed" className={classes.position}>
          Step {(position ?? rows.length - 1) + 1} of {rows.length}
        </Text>
        <Button size="compact-xs" variant={row ? "light" : "subtle"} disabled={!row} onClick={() => select(null)}>
          {of.ended_at ? "To the end" : "Back to now"}
        </Button>
      </Group>
      <section className={classes.detail} aria-label="Details" tabIndex={0}>
        {row ? (
          <StepDetail caseId={of.id} row={row} moments={moments} pins={standing.pins} />
        ) : (
          <>
            <Present of={of} locate={locate} planned={entered.some((each) => each.startsWith("case:"))} />
            <Answers caseId={of.id} rows={rows} locate={locate} />
          </>
        )}
      </section>
      <section className={classes.variables} aria-label="Variables" tabIndex={0}>
        <Text fw={600} mb="xs">
          {row ? "Variables after this step" : "Variables"}
        </Text>
        <Variables values={standing.variables} changed={standing.changed} />
      </section>
      <Timeline rows={rows} selected={row} onSelect={select} />
    </div>
  );
}

export function CaseStory({ id }: { id: string }) {
  const query = useQuery({ queryKey: ["cases", id], queryFn: () => api.get<Case>(`/cases/${id}`) });
  // Erasure changes links that have been read already, so the page starts over.
  return (
    <Loaded query={query}>
      {(of) =>
        of.status_only ? (
          <StatusOnly of={of} />
        ) : (
          <CaseFiles value={{ id }}>
            <Story key={`${of.id} ${of.erased_at}`} of={of} refetch={query.refetch} />
          </CaseFiles>
        )
      }
    </Loaded>
  );
}

export default function CasePage() {
  return <CaseStory id={useParams().id ?? ""} />;
}
