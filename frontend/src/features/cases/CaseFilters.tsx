import { Group, NativeSelect, NumberInput, Select } from "@mantine/core";
import type { ReactNode } from "react";

import type { Page as Listed } from "../../api/client";
import { useGet } from "../../api/queries";
import { humanize, SearchInput, useUrlState } from "../../ui";
import { TargetFilter } from "./TargetFilter";
import { useElementNames } from "./useElementNames";

const STATUSES = ["running", "incident", "suspended", "completed", "cancelled", "terminated", "failed", "rejected"];
const OUTCOMES = [
  { value: "", label: "Any outcome" },
  { value: "approved", label: "Approved" },
  { value: "rejected", label: "Rejected" },
];

/** The options, and the chosen value too if it is not among them. */
function including(options: { value: string; label: string }[], value: string | undefined) {
  return !value || options.some((option) => option.value === value) ? options : [...options, { value, label: value }];
}

/** The filters of the case list, in the page's address. `statusAs` is the parameter that holds the status. */
export function CaseFilters({ statusAs = "status", children }: { statusAs?: string; children?: ReactNode }) {
  const [url, setUrl] = useUrlState();
  const published =
    useGet<Listed<{ kind: string; key: string; name: string }>>("models", "/definitions").data?.results ?? [];
  const definitions = published.filter(({ kind }) => kind === "process" || kind === "case");
  const names = useElementNames(url.definition, Number(url.version) || undefined, true);
  const clearable = { clearable: true, searchable: true, clearButtonProps: { "aria-label": "Clear" } };
  return (
    <Group gap="xs" align="flex-end">
      <SearchInput label="Search cases" value={url.search} onSearch={(search) => setUrl({ search })} flex="1 1 180px" />
      <Select
        aria-label="Definition"
        placeholder="Any definition"
        flex="1 1 170px"
        data={including(
          [...new Map(definitions.map(({ key, name }) => [key, { value: key, label: name }])).values()],
          url.definition,
        )}
        value={url.definition ?? null}
        onChange={(definition) => setUrl({ definition, version: null, waiting: null })}
        {...clearable}
      />
      {url.definition && (
        <>
          <NumberInput
            aria-label="Version"
            placeholder="Version"
            w={92}
            min={1}
            allowDecimal={false}
            allowNegative={false}
            hideControls
            value={url.version ?? ""}
            onChange={(version) => setUrl({ version: version || null })}
          />
          <Select
            aria-label="Waiting at"
            placeholder="Waiting at"
            flex="1 1 170px"
            data={including(
              [...names].map(([value, label]) => ({ value, label })),
              url.waiting,
            )}
            value={url.waiting ?? null}
            onChange={(waiting) => setUrl({ waiting })}
            {...clearable}
          />
        </>
      )}
      <NativeSelect
        aria-label="Status"
        w={132}
        data={[{ value: "", label: "Any status" }, ...STATUSES.map((value) => ({ value, label: humanize(value) }))]}
        value={url[statusAs] ?? ""}
        onChange={(event) => setUrl({ [statusAs]: event.target.value })}
      />
      <NativeSelect
        aria-label="Outcome"
        data={including(OUTCOMES, url.outcome)}
        value={url.outcome ?? ""}
        onChange={(event) => setUrl({ outcome: event.target.value })}
      />
      <TargetFilter />
      {children}
    </Group>
  );
}
