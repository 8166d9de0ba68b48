import { Badge, NativeSelect } from "@mantine/core";
import { Link } from "react-router";

import type { Page, Schemas } from "../../api/client";
import { useGet } from "../../api/queries";

const AUDIENCES = [
  { value: "", label: "All new cases" },
  ...[1, 5, 10, 25, 50].map((percent) => ({ value: String(percent), label: `${percent}% of new cases, to compare` })),
];

export function ShareInput({ value, onChange }: { value?: number; onChange: (percent?: number) => void }) {
  return (
    <NativeSelect
      label="Who gets it"
      description={
        value && "Each start is drawn by lot. Insights compares the two sides, and promotes or withdraws it."
      }
      inputWrapperOrder={["label", "input", "description"]}
      data={AUDIENCES}
      value={value ?? ""}
      onChange={(event) => onChange(Number(event.currentTarget.value) || undefined)}
    />
  );
}

/** Says that a version of the model is being tried, and leads to the comparison. */
export function OnShare({ model }: { model: number }) {
  const shares = useGet<Page<Schemas["Share"]>>("models", "/shares", { status: "running" }).data?.results ?? [];
  const share = shares.find(({ versions }) => versions.some((each) => each.model === model));
  if (!share) return null;
  const to = `/insights?${new URLSearchParams({ definition: share.definitions[0] ?? "" })}`;
  return (
    <Badge component={Link} to={to} color="indigo" miw="fit-content" style={{ cursor: "pointer" }}>
      Version {share.versions.find((each) => each.model === model)!.version} on {share.percent}%
    </Badge>
  );
}
