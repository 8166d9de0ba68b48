import { Group, NativeSelect, NumberInput, Select, Stack, TextInput } from "@mantine/core";

import type { Page, Schemas } from "../../api/client";
import { useGet } from "../../api/queries";
import { DayInput, humanize, useUrlState } from "../../ui";

const ABOUT = [
  { value: "key", label: "A published model" },
  { value: "model", label: "A language model" },
  { value: "gate_rule", label: "A Gate rule" },
];
const NO_SUBJECT = { kind: null, key: null, version: null, hash: null, rule: null, model: null, gate_rule: null };
const STATES = ["running", "incident", "suspended", "completed", "cancelled", "terminated"];
const WHOLE = { min: 1, allowDecimal: false, allowNegative: false, hideControls: true, w: 92, placeholder: "Any" };

/** A text that is asked about once it has been typed to the end. */
function Named({ name, label, ...more }: { name: string; label: string; placeholder?: string; list?: string }) {
  const [url, setUrl] = useUrlState();
  const take = ({ value }: HTMLInputElement) => setUrl({ [name]: value.trim() });
  return (
    <TextInput
      key={url[name]}
      label={label}
      flex="1 1 150px"
      defaultValue={url[name]}
      onBlur={(event) => take(event.currentTarget)}
      onKeyDown={(event) => event.key === "Enter" && take(event.currentTarget)}
      {...more}
    />
  );
}

export function Question({ numbers }: { numbers: string[] }) {
  const [url, setUrl] = useUrlState();
  const about = ABOUT.find(({ value }) => url[value])?.value ?? url.about ?? "key";
  const published = useGet<Page<Schemas["Version"]>>("models", "/definitions").data?.results ?? [];
  const chosen = url.key ? `${url.kind}:${url.key}` : null;
  const models = published.map(({ kind, key, name }) => ({
    value: `${kind}:${key}`,
    label: `${name || key} (${kind})`,
  }));
  if (chosen && !models.some(({ value }) => value === chosen)) models.push({ value: chosen, label: url.key! });
  return (
    <Stack gap="xs">
      <Group gap="xs" align="flex-end">
        <NativeSelect
          label="Touched by"
          w={190}
          data={ABOUT}
          value={about}
          onChange={(event) => setUrl({ ...NO_SUBJECT, about: event.target.value })}
        />
        {about === "key" ? (
          <>
            <Select
              label="Model"
              searchable
              flex="1 1 220px"
              data={models}
              value={chosen}
              onChange={(value) => {
                const [kind, ...key] = value?.split(":") ?? [];
                setUrl({ ...NO_SUBJECT, kind, key: key.join(":") });
              }}
            />
            <NumberInput
              label="Version"
              {...WHOLE}
              value={url.version ?? ""}
              onChange={(version) => setUrl({ version: version || null, hash: null })}
            />
            {url.kind === "decision" && (
              <NumberInput
                label="Rule"
                {...WHOLE}
                value={url.rule ?? ""}
                onChange={(rule) => setUrl({ rule: rule || null })}
              />
            )}
          </>
        ) : (
          <Named key={about} name={about} label="Name" />
        )}
        <DayInput label="Touched from" word="From" value={url.from} onChange={(from) => setUrl({ from })} />
        <DayInput label="Touched up to" word="To" value={url.to} onChange={(to) => setUrl({ to })} />
      </Group>
      <Group gap="xs" align="flex-end" maw={640}>
        <NativeSelect
          label="Status"
          w={190}
          data={[{ value: "", label: "Any" }, ...STATES.map((value) => ({ value, label: humanize(value) }))]}
          value={url.state ?? ""}
          onChange={(event) => setUrl({ state: event.target.value })}
        />
        <Named name="sum" label="Variable to add up" placeholder="amount" list="recall-numbers" />
        <Named name="currency" label="Variable with its currency" placeholder="Found by its name" />
        <datalist id="recall-numbers">
          {numbers.map((name) => (
            <option key={name} value={name} />
          ))}
        </datalist>
      </Group>
    </Stack>
  );
}
