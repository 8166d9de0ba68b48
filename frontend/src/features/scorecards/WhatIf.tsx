import { Group, Stack, Table, Text } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";

import type { Schemas } from "../../api/client";
import { count, DecimalInput, exactly, Loaded, plural, Section, useUrlState } from "../../ui";
import { type Card, percent, type Scope, useFigure } from "./figures";

const TYPING_MS = 300;
const USUAL_SAMPLE = 0.1;
/** In the address, a box that is empty. */
const NOTHING = "-";

const asPercent = (share: number) => String(Number((share * 100).toFixed(4)));
const asShare = (typed: string) => (Number(typed) <= 100 && Number(typed) >= 0 ? (Number(typed) / 100).toFixed(6) : "");

/** What the rule would have done with the answers so far, had it had these settings from the start. */
export function WhatIf({ card, scope }: { card: Card; scope: Scope }) {
  const [url, setUrl] = useUrlState();
  const typed = {
    agreement: url.agreement ?? asPercent(card.threshold),
    sample: url.sample ?? asPercent(card.autonomy?.sample ?? USUAL_SAMPLE),
  };
  const [agreement] = useDebouncedValue(asShare(typed.agreement), TYPING_MS);
  const [sample] = useDebouncedValue(asShare(typed.sample), TYPING_MS);
  const ready = !!agreement && !!sample;
  const outcome = useFigure<Schemas["ThresholdOutcome"]>("what-if", { ...scope, agreement, sample }, ready);
  const box = (name: keyof typeof typed, label: string) => (
    <DecimalInput
      size="xs"
      label={label}
      rightSection="%"
      value={typed[name] === NOTHING ? "" : typed[name]}
      error={!asShare(typed[name]) && "Write a number from 0 to 100."}
      onChange={(value) => setUrl({ [name]: value || NOTHING })}
    />
  );
  return (
    <Section title="What a threshold would have done" note="The same answers, under these settings from the start">
      <Stack gap="sm">
        <Group grow align="flex-start">
          {box("agreement", "Agreement")}
          {box("sample", "Spot checks")}
        </Group>
        {ready && (
          <Loaded query={outcome} rows={3}>
            {(figures) => <Outcome {...figures} />}
          </Loaded>
        )}
      </Stack>
    </Section>
  );
}

function Outcome({ answers, saved, wrong, unchecked, sums }: Schemas["ThresholdOutcome"]) {
  const rows = [
    ["Reviews saved", `${count(saved)} of ${count(answers)}${answers ? ` (${percent(saved / answers)})` : ""}`],
    ["Wrong answers let through", count(wrong)],
    ...sums.map(({ name, sum, off }) => [`Their sum of ${name}`, `${exactly(sum)}, off by ${exactly(off)}`]),
  ];
  return (
    <>
      <Table horizontalSpacing={0}>
        <Table.Tbody>
          {rows.map(([label, figure]) => (
            <Table.Tr key={label}>
              <Table.Td>{label}</Table.Td>
              <Table.Td ta="right" fw={600}>
                {figure}
              </Table.Td>
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
      {unchecked > 0 && (
        <Text size="xs" c="dimmed">
          Nobody has checked {plural(unchecked, "answer")} among those, so more may be wrong.
        </Text>
      )}
    </>
  );
}
