import { Badge, Box, Group, SimpleGrid, Stack, Text } from "@mantine/core";
import { diffWordsWithSpace } from "diff";
import { Suspense, useMemo } from "react";

import { humanize, Loading } from "../../ui";
import { DIAGRAMS } from "../diagrams";
import type { ModelType } from "../editing";
import { type Change, changesBetween } from "./difference";
import classes from "./ModelPage.module.css";

const COLORS = { added: "green", removed: "red", changed: "yellow" };

type Side = { label: string; content: string };
type Props = {
  type: ModelType;
  before: Side;
  after: Side;
  /** One diagram above the other. */
  stacked?: boolean;
  /** The caller shows the rules of decision tables itself. */
  withoutRules?: boolean;
};

const PROSE = 80;
const MOST_EDITS = 2000;

/** A long text, such as an agent's instruction, is shown once, with the words that differ marked. */
function Values({ before, after }: { before?: string; after?: string }) {
  const words = useMemo(() => {
    const long = before && after && Math.max(before.length, after.length) > PROSE;
    return long ? diffWordsWithSpace(before, after, { maxEditLength: MOST_EDITS }) : undefined;
  }, [before, after]);
  if (!words)
    return (
      <>
        {before !== undefined && <del>{before}</del>} {after !== undefined && <ins>{after}</ins>}
      </>
    );
  return (
    <span className={classes.prose}>
      {words.map(({ added, removed, value }, index) =>
        added ? <ins key={index}>{value}</ins> : removed ? <del key={index}>{value}</del> : value,
      )}
    </span>
  );
}

function marksOf(changes: Change[]): Record<string, string[]> {
  return Object.fromEntries(changes.map(({ id, kind }) => [id, [kind]]));
}

/** Two versions of a model: their diagrams with the changes marked, and each changed setting. */
export function Difference({ type, before, after, stacked, withoutRules }: Props) {
  const changes = useMemo(() => changesBetween(before.content, after.content), [before.content, after.content]);
  const listed = changes.filter(({ isRule }) => !(isRule && withoutRules));
  const markers = useMemo(() => marksOf(changes), [changes]);
  const Diagram = DIAGRAMS[type];
  return (
    <Stack gap="sm" display={Diagram || listed.length || !changes.length ? undefined : "none"}>
      {Diagram && (
        <SimpleGrid cols={{ base: 1, sm: stacked ? 1 : 2 }} spacing="sm">
          {[before, after].map(({ label, content }) => (
            <div key={label}>
              <Text size="xs" c="dimmed" mb={4}>
                {label}
              </Text>
              <Box className={classes.preview}>
                <Suspense fallback={<Loading />}>
                  <Diagram xml={content} markers={markers} />
                </Suspense>
              </Box>
            </div>
          ))}
        </SimpleGrid>
      )}
      {!changes.length && (
        <Text size="sm" c="dimmed">
          {before.content === after.content ? "They are the same." : "Only the layout differs."}
        </Text>
      )}
      {listed.map(({ id, name, kind, settings }) => (
        <Group key={id} gap="sm" wrap="nowrap" align="flex-start">
          <Badge color={COLORS[kind]} w={76}>
            {humanize(kind)}
          </Badge>
          <div className={classes.change}>
            <Text size="sm" fw={560}>
              {name}
            </Text>
            {settings.map((setting) => (
              <Text key={setting.name} size="xs">
                {humanize(setting.name)}: <Values {...setting} />
              </Text>
            ))}
          </div>
        </Group>
      ))}
    </Stack>
  );
}
