/** The panel's building blocks. */
import { ActionIcon, Anchor, Button, Checkbox, Group, NativeSelect, Stack, Text, TextInput } from "@mantine/core";
import { IconPlus, IconX } from "@tabler/icons-react";
import { type ReactNode, use } from "react";
import { Link } from "react-router";

import { WORKSPACE } from "../../../api/workspace";
import { useLibrary, useOffered } from "../../editing";
import { ExpressionInput, type ExpressionInputProps } from "../../feel";
import classes from "../Editor.module.css";
import { extensionOf, type Node } from "../moddle";
import type { Edit, Field } from "./edit";
import { useDefinitionNames } from "./definitionNames";
import { Known } from "./suggestions";

type Labelled = Field & { label: string; description?: ReactNode; placeholder?: string; required?: boolean };

export function Fields({ title, note, children }: { title: string; note?: string; children: ReactNode }) {
  return (
    <Stack component="section" aria-label={title} className={classes.group} gap="xs">
      <Text size="xs" fw={620} c="dimmed" tt="uppercase" lts="0.04em">
        {title}
      </Text>
      {note && (
        <Text size="xs" c="dimmed">
          {note}
        </Text>
      )}
      {children}
    </Stack>
  );
}

export function Plain({ onChange, ...rest }: Labelled) {
  return <TextInput size="xs" {...rest} onChange={(event) => onChange(event.currentTarget.value)} />;
}

export function Expression(props: ExpressionInputProps) {
  const { variables, problems } = use(Known);
  return <ExpressionInput size="xs" {...{ variables, problems }} {...props} />;
}

/** A value that is not among the options, as in a file from elsewhere, is kept as one more. */
export function Choice({
  options,
  onChange,
  placeholder = "None",
  ...rest
}: Labelled & { options: { value: string; label: string }[] }) {
  const known = !rest.value || options.some((option) => option.value === rest.value);
  const data = [
    { value: "", label: placeholder },
    ...options,
    ...(known ? [] : [{ value: rest.value, label: rest.value }]),
  ];
  return <NativeSelect size="xs" {...rest} data={data} onChange={(event) => onChange(event.currentTarget.value)} />;
}

export function Flag({
  label,
  description,
  checked,
  onChange,
}: {
  label: string;
  description?: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
}) {
  return (
    <Checkbox
      size="xs"
      label={label}
      description={description}
      checked={checked}
      onChange={(event) => onChange(event.currentTarget.checked)}
    />
  );
}

type PickerProps = Labelled & {
  kind: string;
  only?: (key: string) => boolean;
  besides?: { value: string; label: string }[];
};

/** Picks a definition from the library, published or not. `only` narrows it to some keys, and `besides` adds choices. */
export function Picker({ kind, only, besides = [], ...field }: PickerProps) {
  const found = (useLibrary().data?.results ?? []).flatMap((model) =>
    model.defines
      .filter(([each, key]) => each === kind && (only?.(key!) ?? true))
      .map(([, key]) => ({ model, key: key! })),
  );
  const offered = (useOffered().data?.results ?? []).filter(
    (each) => each.kind === kind && each.to === WORKSPACE && (only?.(each.key) ?? true),
  );
  const names = useDefinitionNames(found.map(({ model }) => model));
  const labels = new Map([
    ...offered.map(({ key, workspace }) => [key, `${key}, offered by ${workspace}`] as const),
    ...found.map(({ model, key }) => {
      const name = model.defines.length > 1 ? (names.get(key) ?? key) : model.name;
      return [key, name === key ? key : `${name} (${key})`] as const;
    }),
  ]);
  const options = [...labels].map(([value, label]) => ({ value, label }));
  const chosen = found.find(({ key }) => key === field.value)?.model;
  const owner = chosen ? undefined : offered.find(({ key }) => key === field.value)?.workspace;
  const link = (
    <Anchor
      component={Link}
      to={
        chosen
          ? `/models/${chosen.id}`
          : `/models?new=${{ decision: "dmn", process: "bpmn", case: "cmmn" }[kind] ?? kind}`
      }
      inherit
      underline="always"
    >
      {chosen ? `Open this ${kind}` : `Create a new ${kind}`}
    </Anchor>
  );
  return (
    <div>
      <Choice {...field} options={[...besides, ...options]} description={undefined} />
      {owner ? (
        <Text size="xs" c="dimmed" mt={2}>
          {kind === "process"
            ? `It runs as a case in ${owner}, with their people, and takes only what a participant could start it with.`
            : `It belongs to ${owner}, and only they can change it.`}
        </Text>
      ) : (
        <Text size="xs" ta="right" mt={2}>
          {link}
        </Text>
      )}
    </div>
  );
}

type PairsProps = {
  edit: Edit;
  extension: string;
  list: "inputs" | "outputs";
  noun: string;
  skip?: string[];
  second: (row: Node) => ReactNode;
};

/** Rows of a name and a value in one of an extension's lists. */
export function Pairs({ edit, extension, list, noun, skip = [], second }: PairsProps) {
  const holder = extensionOf(edit.node, extension);
  const rows: Node[] = holder?.get(list) ?? [];
  const add = () =>
    edit.together(() => {
      const parent = edit.extension(extension);
      edit.set(parent, {
        [list]: [...parent.get(list), edit.create(list === "inputs" ? "kirto:Input" : "kirto:Output", parent)],
      });
    });
  return (
    <>
      {rows.map((row, index) =>
        skip.includes(row.name) ? null : (
          <Group key={index} gap={4} wrap="nowrap" align="flex-start">
            <TextInput
              size="xs"
              w={112}
              aria-label={`Name of the ${noun}`}
              placeholder="variable"
              value={row.name ?? ""}
              onChange={(event) => edit.set(row, { name: event.currentTarget.value })}
            />
            <div style={{ flex: 1, minWidth: 0 }}>{second(row)}</div>
            <ActionIcon
              variant="subtle"
              color="gray"
              aria-label={`Remove the ${noun} ${row.name ?? ""}`}
              onClick={() => edit.set(holder!, { [list]: rows.filter((each) => each !== row) })}
            >
              <IconX size={14} aria-hidden />
            </ActionIcon>
          </Group>
        ),
      )}
      <Button
        variant="subtle"
        size="compact-xs"
        w="fit-content"
        leftSection={<IconPlus size={13} aria-hidden />}
        onClick={add}
      >
        Add {noun}
      </Button>
    </>
  );
}
