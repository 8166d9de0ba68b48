import { ActionIcon, Autocomplete, Button, Group, Paper, Stack } from "@mantine/core";
import { IconArrowUp, IconPlus, IconX } from "@tabler/icons-react";
import { type FormEvent, use, useState } from "react";

import { humanize } from "../../../ui";
import { extensionOf, type Node } from "../moddle";
import type { Edit } from "./edit";
import { Choice, Expression, Fields, Plain } from "./fields";
import { Known } from "./suggestions";

const TYPES = [
  { value: "text", label: "Text" },
  { value: "number", label: "Number" },
  { value: "money", label: "Money" },
  { value: "date", label: "Date" },
  { value: "dateTime", label: "Date and time" },
  { value: "boolean", label: "Yes or no" },
];
/** By the type that the checker knows. Text is left open, since a form gives a date as text. */
const TYPE_OF: Record<string, string> = {
  number: "number",
  boolean: "boolean",
  date: "date",
  "date and time": "dateTime",
};

/** `order.customer` gives `orderCustomer`. */
function freeName(path: string, taken: string[]): string {
  const joined = path.replace(/[^\p{L}\p{N}_]+(.?)/gu, (_, next: string) => next.toUpperCase());
  const base = joined.replace(/^\p{N}+/u, "").slice(0, 56) || "field";
  let name = base;
  for (let number = 2; taken.includes(name); number++) name = `${base}${number}`;
  return name;
}

function Row({ edit, row, onRaise, onRemove }: { edit: Edit; row: Node; onRaise?: () => void; onRemove: () => void }) {
  const field = (name: string) => ({
    value: String(row.get(name) ?? ""),
    onChange: (value: string) => edit.set(row, { [name]: value }),
  });
  const type = row.type ?? (row.currency ? "money" : "");
  const look = { variant: "subtle", color: "gray" };
  return (
    <Paper withBorder p="xs" role="group" aria-label={`The field ${row.name ?? ""}`}>
      <Stack gap={6}>
        <Group gap={2} wrap="nowrap" align="flex-end">
          <div style={{ flex: 1 }}>
            <Plain label="Heading" placeholder={row.name} {...field("label")} />
          </div>
          {onRaise && (
            <ActionIcon {...look} aria-label="Move it up" onClick={onRaise}>
              <IconArrowUp size={14} aria-hidden />
            </ActionIcon>
          )}
          <ActionIcon {...look} aria-label="Remove it" onClick={onRemove}>
            <IconX size={14} aria-hidden />
          </ActionIcon>
        </Group>
        <Expression label="Value" placeholder={`=${row.name ?? ""}`} {...field("value")} />
        <Group gap={6} grow align="flex-start">
          <Plain label="Called in filters" {...field("name")} />
          <Choice
            label="Type"
            placeholder="As its value"
            options={TYPES}
            value={type}
            onChange={(type) => edit.set(row, { type, currency: type === "money" ? row.currency : "" })}
          />
        </Group>
        {type === "money" && (
          <Expression label="Currency" placeholder="EUR or =currency" required {...field("currency")} />
        )}
      </Stack>
    </Paper>
  );
}

/** The `kirto:field`s of a process or a case, picked from its variables. */
export function CaseFields({ edit }: { edit: Edit }) {
  const { variables } = use(Known);
  const [typed, setTyped] = useState("");
  const rows: Node[] = extensionOf(edit.node, "CaseSettings")?.get("fields") ?? [];
  const offered = variables.filter(
    ({ path, type }) => !type.includes("context") && !rows.some((row) => row.value === `=${path}`),
  );
  const keep = (fields: Node[]) => edit.together(() => edit.set(edit.extension("CaseSettings"), { fields }));

  function add(event: FormEvent) {
    event.preventDefault();
    const path = typed.trim().replace(/^=/, "");
    const name = freeName(
      path,
      rows.map((row) => row.name),
    );
    const type = TYPE_OF[variables.find((each) => each.path === path)?.type ?? ""];
    edit.together(() => {
      const settings = edit.extension("CaseSettings");
      const added = edit.create("kirto:Field", settings, {
        name,
        label: humanize(name),
        value: `=${path}`,
        ...(type && { type }),
      });
      edit.set(settings, { fields: [...rows, added] });
    });
    setTyped("");
  }
  return (
    <Fields title="Fields" note="The case list and the inbox show them, and filter, sort and search by them.">
      {rows.map((row, index) => (
        <Row
          key={index}
          edit={edit}
          row={row}
          onRaise={
            index
              ? () => keep([...rows.slice(0, index - 1), row, rows[index - 1]!, ...rows.slice(index + 1)])
              : undefined
          }
          onRemove={() => keep(rows.filter((each) => each !== row))}
        />
      ))}
      <Group component="form" gap={6} wrap="nowrap" onSubmit={add}>
        <Autocomplete
          size="xs"
          flex={1}
          aria-label="Variable for a new field"
          placeholder="Pick or type a variable"
          data={[...new Set(offered.map(({ path }) => path))]}
          value={typed}
          onChange={setTyped}
        />
        <Button
          type="submit"
          size="xs"
          variant="default"
          disabled={!typed.trim()}
          leftSection={<IconPlus size={13} aria-hidden />}
        >
          Add field
        </Button>
      </Group>
    </Fields>
  );
}
