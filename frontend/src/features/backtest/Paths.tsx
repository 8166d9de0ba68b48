import { Divider, Text } from "@mantine/core";
import { useMemo } from "react";

import { useGet } from "../../api/queries";
import { count, Loaded, Section } from "../../ui";
import { Drawn } from "./Drawn";
import type { Backtest, Report, Shift } from "./types";

function marksOf({ gained, lost }: Report, model: string) {
  const markers: Record<string, string[]> = {};
  const badges: Record<string, string> = {};
  const mark = (shifts: Record<string, Shift>, marker: string, sign: string) => {
    for (const { part, cases } of Object.values(shifts).filter((shift) => shift.part.model === model)) {
      markers[part.element] = [part.element in markers ? "changed" : marker];
      badges[part.element] = `${badges[part.element] ?? ""} ${sign}${count(cases)}`.trim();
    }
  };
  mark(gained, "added", "+");
  mark(lost, "removed", "−");
  return { markers, badges };
}

function ModelPaths({ run, model }: { run: Backtest; model: string }) {
  const diagrams = useGet<{ draft?: string; published?: string }>("backtest", `/backtests/${run.id}/diagram`, {
    model,
  });
  const marks = useMemo(() => marksOf(run.report, model), [run.report, model]);
  return (
    <Section
      flush
      title={`Paths in ${model.replace(/^\w+:/, "")}`}
      note="Green is gained and red is lost, with the number of cases."
    >
      <Loaded query={diagrams}>
        {({ draft, published }) => (
          <>
            <Drawn model={model} xml={draft ?? published ?? ""} {...marks} />
            {/* What the draft has deleted can only be shown on the published diagram. */}
            {draft && published && Object.keys(marks.markers).some((id) => !draft.includes(`id="${id}"`)) && (
              <>
                <Divider />
                <Text size="xs" c="dimmed" px="md" py={6}>
                  As published
                </Text>
                <Drawn model={model} xml={published} {...marks} />
              </>
            )}
          </>
        )}
      </Loaded>
    </Section>
  );
}

export function Paths({ run }: { run: Backtest }) {
  const shifts = [...Object.values(run.report.gained), ...Object.values(run.report.lost)];
  return [...new Set(shifts.map((shift) => shift.part.model))].map((model) => (
    <ModelPaths key={model} run={run} model={model} />
  ));
}
