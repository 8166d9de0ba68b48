import { Checkbox, Group, SegmentedControl, Select, Stack } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useState } from "react";

import type { Page, Schemas } from "../../api/client";
import { useGet, useList } from "../../api/queries";
import type { Case } from "../../api/types";
import { DayInput, reference, SearchInput, useUrlState } from "../../ui";
import { HOPS, isCaseId } from "./calls";

const VERDICTS = [
  { value: "", label: "All" },
  { value: "allowed", label: "Allowed" },
  { value: "refused", label: "Refused" },
  { value: "findings", label: "Guardrails" },
  { value: "shadow", label: "Shadow" },
  { value: "failed", label: "Failed" },
];

const CLEARABLE = { clearable: true, clearButtonProps: { "aria-label": "Clear" } };

export function TrailFilters() {
  const [url, change] = useUrlState();
  const keys = useList<Schemas["GateKey"]>("gate-keys", "/gate/keys", { limit: 500 });
  return (
    <Stack gap="xs">
      <Group gap="xs">
        <SegmentedControl
          aria-label="Verdict"
          data={VERDICTS}
          value={url.verdict ?? ""}
          onChange={(verdict) => change({ verdict })}
        />
        <Select
          {...CLEARABLE}
          aria-label="Kind of call"
          placeholder="Any call"
          w={140}
          data={Object.entries(HOPS).map(([value, label]) => ({ value, label }))}
          value={url.hop ?? null}
          onChange={(hop) => change({ hop })}
        />
        <Select
          {...CLEARABLE}
          aria-label="Key"
          placeholder="Any key"
          w={180}
          data={[...new Set([...keys.rows.map((row) => row.name), ...(url.key ? [url.key] : [])])]}
          value={url.key ?? null}
          onChange={(key) => change({ key })}
          searchable
        />
        <Checkbox
          ml="auto"
          label="Handshakes and listings"
          checked={url.routine === "1"}
          onChange={(event) => change({ routine: event.target.checked ? 1 : null })}
        />
      </Group>
      <Group gap="xs">
        <SearchInput
          label="Model, tool or path"
          value={url.target}
          onSearch={(target) => change({ target })}
          flex="1 1 180px"
        />
        <SearchInput label="Agent" value={url.agent} onSearch={(agent) => change({ agent })} flex="1 1 140px" />
        <CasePicker value={url.case} onChange={(id) => change({ case: id })} />
        <DayInput label="Calls from" word="From" value={url.from} onChange={(from) => change({ from })} />
        <DayInput label="Calls up to" word="To" value={url.to} onChange={(to) => change({ to })} />
      </Group>
    </Stack>
  );
}

/** Finds a case by its key or id. A caller outside Flow may name any text as its case. */
function CasePicker({ value, onChange }: { value?: string; onChange: (id: string | null) => void }) {
  const [typed, setTyped] = useState("");
  const [sought] = useDebouncedValue(typed.trim(), 200);
  const query = { search: value ?? sought, brief: true, limit: 10 };
  const found = useGet<Page<Case>>("gate-cases", query.search ? "/cases" : null, query).data?.results;
  const options = (found ?? []).map((row) => ({ value: row.id, label: `${reference(row)} · ${row.name}` }));
  const text = value ?? (found?.length === 0 ? sought : "");
  if (text && !options.some((option) => option.value === text))
    options.push({ value: text, label: isCaseId(text) ? text.slice(0, 8) : text });
  return (
    <Select
      {...CLEARABLE}
      aria-label="Case"
      placeholder="Case, by key or id"
      flex="1 1 200px"
      searchable={!value}
      data={options}
      filter={({ options: all }) => all}
      onSearchChange={setTyped}
      value={value ?? null}
      onChange={onChange}
    />
  );
}
