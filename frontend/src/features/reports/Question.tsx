/** What a report asks: its grouping, its figures and its period. */
import { Checkbox, Group, NativeSelect } from "@mantine/core";

import { DayInput, humanize, useUrlState } from "../../ui";
import { type Field, isNumeric } from "../lists";
import { OWN_GROUPS } from "./report";

const UNITS = ["day", "week", "month", "quarter", "year"];
const PERIODS = ["today", "yesterday", ...UNITS.slice(1).flatMap((unit) => [`this_${unit}`, `last_${unit}`])];
const OPEN_RANGE = "..";

type Option = { value: string; label: string };

const inWords = (value: string) => ({ value, label: humanize(value.replace("_", " ")) });
const including = (options: Option[], value = "") =>
  options.some((each) => each.value === value) ? options : [...options, inWords(value)];

export function Question({ fields }: { fields: Field[] }) {
  const [url, setUrl] = useUrlState();
  const option = ({ name, label }: Field) => ({ value: name, label });
  const isTime = (group?: string) =>
    group === "case.started" ||
    group === "case.ended" ||
    fields.some(({ name, type }) => name === group && type.startsWith("date"));
  const groups = [
    { value: "", label: "Nothing" },
    ...fields.map(option),
    ...Object.entries(OWN_GROUPS).map(([value, { label }]) => ({ value, label })),
  ];
  const summable = fields.filter((field) => isNumeric(field) || field.untyped);
  const range = url.period?.includes(OPEN_RANGE) ? url.period.split(OPEN_RANGE) : undefined;
  return (
    <Group gap="xs" align="flex-end">
      <NativeSelect
        label="Group by"
        maw={220}
        data={including(groups, url.group)}
        value={url.group ?? ""}
        onChange={({ target: { value } }) => setUrl({ group: value, per: isTime(value) ? (url.per ?? "month") : null })}
      />
      {(url.per !== undefined || isTime(url.group)) && (
        <NativeSelect
          label="Per"
          data={[
            ...(url.per || url.group?.includes(".") ? [] : [{ value: "", label: "Value" }]),
            ...UNITS.map(inWords),
          ]}
          value={url.per ?? (url.group?.includes(".") ? "month" : "")}
          onChange={(event) => setUrl({ per: event.target.value })}
        />
      )}
      <NativeSelect
        label="Sum"
        maw={220}
        data={including([{ value: "", label: "Nothing" }, ...summable.map(option)], url.sum)}
        value={url.sum ?? ""}
        onChange={(event) => setUrl({ sum: event.target.value })}
      />
      <NativeSelect
        label="Of cases that"
        data={["started", "ended"].map(inWords)}
        value={url.dated ?? "started"}
        onChange={({ target: { value } }) => setUrl({ dated: value === "ended" ? value : null })}
      />
      <NativeSelect
        label="Period"
        data={[{ value: "", label: "At any time" }, ...PERIODS.map(inWords), { value: OPEN_RANGE, label: "Between…" }]}
        value={range ? OPEN_RANGE : (url.period ?? "")}
        onChange={(event) => setUrl({ period: event.target.value })}
      />
      {range && (
        <>
          <DayInput
            label="First day"
            word="From"
            value={range[0]}
            onChange={(day) => setUrl({ period: `${day}..${range[1]}` })}
          />
          <DayInput
            label="Last day"
            word="To"
            value={range[1]}
            onChange={(day) => setUrl({ period: `${range[0]}..${day}` })}
          />
        </>
      )}
      <Checkbox
        label="Durations"
        mb={8}
        ml="xs"
        checked={url.durations === "true"}
        onChange={(event) => setUrl({ durations: event.target.checked ? "true" : null })}
      />
    </Group>
  );
}
