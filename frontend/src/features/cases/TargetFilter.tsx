import { NativeSelect } from "@mantine/core";

import { useUrlState } from "../../ui";

const TARGETS = [
  { value: "", label: "Any target time" },
  { value: "at_risk", label: "At risk" },
  { value: "overdue", label: "Overdue" },
  { value: "met", label: "Target met" },
  { value: "missed", label: "Target missed" },
];

export function TargetFilter() {
  const [url, setUrl] = useUrlState();
  return (
    <NativeSelect
      aria-label="Target time"
      data={TARGETS}
      value={url.target ?? ""}
      onChange={(event) => setUrl({ target: event.target.value })}
    />
  );
}
