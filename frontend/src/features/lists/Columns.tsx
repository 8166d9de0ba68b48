import { Button, Checkbox, Popover, Stack, UnstyledButton } from "@mantine/core";
import { IconArrowDown, IconArrowUp, IconColumns3 } from "@tabler/icons-react";

import { useUrlState } from "../../ui";
import type { Columns } from "./fields";

/** A click sorts by the column, a second reverses that, and a third undoes it. */
export function SortHeading({ by: up, label }: { by: string; label: string }) {
  const [{ sort }, setUrl] = useUrlState();
  const Arrow = sort === up ? IconArrowUp : sort === `-${up}` ? IconArrowDown : undefined;
  return (
    <UnstyledButton
      style={{ font: "inherit", color: "inherit" }}
      title={`Sort by ${label}`}
      onClick={() => setUrl({ sort: sort === up ? `-${up}` : Arrow ? null : up })}
    >
      {label}
      {Arrow && (
        <Arrow
          size={13}
          role="img"
          aria-label={sort === up ? "ascending" : "descending"}
          style={{ verticalAlign: -2, marginLeft: 2 }}
        />
      )}
    </UnstyledButton>
  );
}

export function ColumnsMenu({ columns: { all, shown } }: { columns: Columns }) {
  const [, setUrl] = useUrlState();
  if (!all.length) return null;
  return (
    <Popover position="bottom-start" shadow="md" trapFocus returnFocus>
      <Popover.Target>
        <Button variant="subtle" size="compact-sm" fz="xs" leftSection={<IconColumns3 size={15} aria-hidden />}>
          Columns
        </Button>
      </Popover.Target>
      <Popover.Dropdown mah={360} style={{ overflowY: "auto" }}>
        <Checkbox.Group
          aria-label="Columns"
          value={shown.map(({ name }) => name)}
          onChange={(names) => setUrl({ columns: names.join(",") || "-" })}
        >
          <Stack gap="xs">
            {all.map(({ name, label }) => (
              <Checkbox key={name} value={name} label={label} />
            ))}
          </Stack>
        </Checkbox.Group>
      </Popover.Dropdown>
    </Popover>
  );
}
