import { Alert, Box, Divider, NativeSelect, SimpleGrid, Text } from "@mantine/core";
import { useMemo, useState } from "react";

import { toJson } from "../../api/json";
import type { Values } from "../../api/types";
import { humanize, Section, Variables } from "../../ui";
import { elementsIn, lineAt, momentsOf, rowsOf, standingAt, Timeline } from "../timeline";
import { Drawn } from "./Drawn";
import { OUTCOMES, type Pair, type Side, waitingSentence } from "./types";

function useStory(side: Side) {
  return useMemo(() => {
    const moments = momentsOf(side.links);
    const elements = new Map(Object.entries(side.diagrams).map(([model, xml]) => [model, elementsIn(xml)]));
    const rows = rowsOf(moments, (model, id) => elements.get(model)?.get(id));
    return { side, moments, rows, variables: standingAt(moments, Infinity, "").variables };
  }, [side]);
}

type ColumnProps = { title: string; story: ReturnType<typeof useStory>; model: string; other: Values };

function Column({ title, story: { side, moments, rows, variables }, model, other }: ColumnProps) {
  const [selected, setSelected] = useState<number | null>(null);
  const standing = useMemo(() => standingAt(moments, Infinity, model), [moments, model]);
  const differing = Object.keys(variables).filter((name) => toJson([variables[name]]) !== toJson([other[name]]));
  const xml = side.diagrams[model];
  const row = lineAt(rows, selected);
  return (
    <Section flush title={title} note={side.cut_short && "Only the first part of this long case is shown."}>
      {xml && (
        <Drawn
          model={model}
          xml={xml}
          markers={standing.markers}
          badges={standing.badges}
          selected={row?.entry.element}
        />
      )}
      <Divider />
      <Box h={280} ml={-1} display="grid" style={{ gridTemplate: '"timeline" minmax(0, 1fr)' }}>
        <Timeline rows={rows} selected={row} onSelect={setSelected} />
      </Box>
      <Divider />
      <Box p="md">
        <Text size="sm" fw={600} mb="xs">
          Variables at the end
        </Text>
        <Variables values={variables} changed={differing} />
      </Box>
    </Section>
  );
}

/** A record and its rerun: the verdict, then each one's path, timeline and variables. */
export function SideBySide({ pair: { result, ...sides }, title }: { pair: Pair; title: string }) {
  const before = useStory(sides.before);
  const after = useStory(sides.after);
  const models = [...new Set([...before.moments, ...after.moments].map((moment) => moment.model))];
  const [chosen, setChosen] = useState<string>();
  const model = chosen ?? (result.gained ?? result.lost)?.[0]?.model ?? models[0] ?? "";
  return (
    <>
      <Alert color={OUTCOMES[result.outcome].color} title={humanize(result.outcome)} role="status">
        {result.difference ?? OUTCOMES.same.meaning}. {waitingSentence(result)}
      </Alert>
      {models.length > 1 && (
        <NativeSelect
          w={260}
          aria-label="Model shown"
          value={model}
          data={models.map((value) => ({ value, label: value.replace(/^\w+:/, "") }))}
          onChange={(event) => setChosen(event.currentTarget.value)}
        />
      )}
      <SimpleGrid cols={{ base: 1, md: 2 }}>
        <Column title="As recorded" story={before} model={model} other={after.variables} />
        <Column title={title} story={after} model={model} other={before.variables} />
      </SimpleGrid>
    </>
  );
}
