/** Conditions on fields. They stand in the page's address as the API takes them. */
import { Button, Group, NativeSelect, Pill, Popover, Stack, Text, TextInput } from "@mantine/core";
import { IconFilter } from "@tabler/icons-react";
import { type FormEvent, useState } from "react";

import { DateInput, dayStart, decimal, DecimalInput, humanize, useUrlState } from "../../ui";
import { type Columns, type Field, inWords, isNumeric, useConditions } from "./fields";

const WORDS: Record<string, string> = {
  "": "is",
  contains: "contains",
  gte: "from",
  gt: "above",
  lte: "up to",
  lt: "before",
  currency: "in",
};
const PRESENCE = [
  { value: "empty", label: "Is empty" },
  { value: "filled", label: "Is not empty" },
];

function testsOf({ type }: Field) {
  if (type === "boolean") return [{ value: "true", label: "Is yes" }, { value: "false", label: "Is no" }, ...PRESENCE];
  if (type === "text") return [{ value: "contains", label: "Contains" }, { value: "is", label: "Is" }, ...PRESENCE];
  return [{ value: "range", label: "Is in a range" }, { value: "is", label: "Is" }, ...PRESENCE];
}

/** By what follows the field's name. A day is the reader's own, whatever zone the server is in. */
function conditionsOf(field: Field, test: string, first: string, last: string): Record<string, string | undefined> {
  if (test === "empty" || test === "filled") return { ".set": String(test === "filled") };
  if (field.type === "boolean") return { "": test };
  if (field.type === "dateTime") return { ".gte": dayStart(first), ".lt": dayStart(test === "is" ? first : last, 1) };
  return test === "range" ? { ".gte": first, ".lte": last } : { [test === "is" ? "" : ".contains"]: first.trim() };
}

function Condition({ field, onDone }: { field: Field; onDone: () => void }) {
  const [, setUrl] = useUrlState();
  const earlier = Object.keys(useConditions()).filter((each) => each.split(".")[1] === field.name);
  const [test, setTest] = useState(testsOf(field)[0]!.value);
  const [first, setFirst] = useState("");
  const [last, setLast] = useState("");
  const [currency, setCurrency] = useState("");
  const Box = isNumeric(field) ? DecimalInput : DateInput;
  const compares = ["range", "is", "contains"].includes(test);

  function apply(event: FormEvent) {
    event.preventDefault();
    const conditions = { ...conditionsOf(field, test, first, last), ".currency": compares ? currency : "" };
    setUrl({
      ...Object.fromEntries(earlier.map((name) => [name, null])),
      ...Object.fromEntries(Object.entries(conditions).map(([end, value]) => [`field.${field.name}${end}`, value])),
    });
    onDone();
  }
  return (
    <Stack component="form" gap="xs" onSubmit={apply}>
      <NativeSelect label="Condition" data={testsOf(field)} value={test} onChange={(e) => setTest(e.target.value)} />
      {compares &&
        (field.type === "text" ? (
          <TextInput label="Value" value={first} onChange={(event) => setFirst(event.target.value)} />
        ) : (
          <Group gap="xs" grow align="flex-start">
            <Box label={test === "range" ? "From" : "Value"} value={first} onChange={setFirst} />
            {test === "range" && <Box label="Up to" value={last} onChange={setLast} />}
          </Group>
        ))}
      {compares && field.type === "money" && (
        <TextInput
          label="Currency"
          placeholder="Any"
          maxLength={3}
          value={currency}
          onChange={(event) => setCurrency(event.target.value.trim().toUpperCase())}
        />
      )}
      <Button type="submit">Apply</Button>
    </Stack>
  );
}

export function AddFilter({ columns: { all } }: { columns: Columns }) {
  const [opened, setOpened] = useState(false);
  const [name, setName] = useState<string>();
  const field = all.find((each) => each.name === name) ?? all[0];
  if (!field) return null;
  return (
    <Popover opened={opened} onChange={setOpened} position="bottom-start" shadow="md" width={330} trapFocus returnFocus>
      <Popover.Target>
        <Button
          variant="subtle"
          size="compact-sm"
          fz="xs"
          leftSection={<IconFilter size={15} aria-hidden />}
          onClick={() => setOpened(!opened)}
        >
          Filter by a field
        </Button>
      </Popover.Target>
      <Popover.Dropdown>
        <NativeSelect
          label="Field"
          mb="xs"
          data={all.map(({ name, label }) => ({ value: name, label }))}
          value={field.name}
          onChange={(event) => setName(event.target.value)}
        />
        <Condition key={`${field.name} ${field.type}`} field={field} onDone={() => setOpened(false)} />
      </Popover.Dropdown>
    </Popover>
  );
}

function sentence(field: Field, operator: string, values: string[]): string {
  if (operator === "set") return `${field.label} is ${values[0] === "true" ? "not " : ""}empty`;
  const isMoment = field.type.startsWith("date");
  const word = operator === "gt" && isMoment ? "after" : operator === "lt" && !isMoment ? "below" : WORDS[operator];
  const said = values.map((value) =>
    isNumeric(field) ? decimal(value) : inWords(field.type === "boolean" ? value === "true" : value, field.type),
  );
  return `${field.label} ${word ?? operator} ${said.join(" or ")}`;
}

/** The conditions in force, each of which can be removed. */
export function FilterChips({ columns: { all, filling } }: { columns: Columns }) {
  const [, setUrl] = useUrlState();
  const chips = Object.entries(useConditions()).map(([parameter, values]) => {
    const [, name = "", operator = ""] = parameter.split(".");
    const field = all.find((each) => each.name === name) ?? { name, label: humanize(name), type: "text" };
    const text = sentence(field, operator, values);
    return (
      <Pill
        key={parameter}
        size="md"
        bg="var(--selected)"
        withRemoveButton
        removeButtonProps={{ "aria-label": `Remove the filter: ${text}`, "aria-hidden": false, tabIndex: 0 }}
        onRemove={() => setUrl({ [parameter]: null })}
      >
        {text}
      </Pill>
    );
  });
  return (
    <>
      {chips}
      {filling && (
        <Text size="xs" c="dimmed" role="status">
          Earlier cases are still being given their fields, so a filter may miss some.
        </Text>
      )}
    </>
  );
}
