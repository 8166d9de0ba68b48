import { ActionIcon, Autocomplete, Divider, Group, NativeSelect, Stack, Text } from "@mantine/core";
import { IconArrowUp } from "@tabler/icons-react";
import { type ComponentType, useMemo } from "react";

import { Section } from "../../ui";
import { AddButton, EditorFrame, RemoveButton } from "../connections";
import type { EditorProps } from "../editing";
import { usePolicy } from "../gate";
import { BudgetFields, GuardrailFields, RuleFields } from "./controls";
import { isWithin, nameOf, parse, Part } from "./file";
import { Findings } from "./Findings";
import { PastCalls } from "./PastCalls";

const LISTS: [name: string, noun: string, Fields: ComponentType<{ part: Part }>][] = [
  ["access_rules", "Rule", RuleFields],
  ["budgets", "Budget", BudgetFields],
  ["guardrails", "Guardrail", GuardrailFields],
];
const DEFAULTS = [
  { value: "allow", label: "Allowed, if the other rules in force allow it" },
  { value: "deny", label: "Denied" },
];

export default function Editor(props: EditorProps) {
  const { content, onChange, problems = [], modelId } = props;
  const document = useMemo(() => parse(content), [content]);
  return (
    <EditorFrame
      {...props}
      language="YAML"
      form={document && <Form file={new Part(document, onChange, problems)} />}
      noForm="The form can show only valid YAML that has settings and no aliases."
      aboveText={<Findings problems={problems} lines />}
      trial={<PastCalls modelId={modelId} content={content} />}
    />
  );
}

function Form({ file }: { file: Part }) {
  const lists = usePolicy().data?.lists ?? [];
  const known = lists.filter((list) => list.profile && !list.file).map((list) => list.profile);
  const profiles = file.items("profiles");
  const unused = known.find((name) => profiles.every((part) => part.get("name") !== name));
  return (
    <>
      <Section title="Every caller of this workspace" note="A call must also pass the deployment's own rules">
        <Controls list={file} apart={profiles} />
      </Section>
      {profiles.map((part, index) => (
        <Section
          key={index}
          title={`Profile ${part.get("name")}`}
          actions={<RemoveButton label={`Remove the profile ${part.get("name")}`} onClick={() => part.remove()} />}
        >
          <Autocomplete
            label="Profile"
            mb="sm"
            data={known}
            {...part.text("name")}
            onChange={(name) => part.set("name", name)}
          />
          <Controls list={part} />
        </Section>
      ))}
      <AddButton label="Add controls for one profile" onClick={() => file.add("profiles", { name: unused ?? "" })} />
    </>
  );
}

function within(part: Part) {
  return part.problems.filter(({ element }) => !part.path.length || isWithin(element, nameOf(part.path)));
}

function freeName(stem: string, others: Part[]): string {
  let number = others.length + 1;
  while (others.some((part) => part.get("name") === `${stem}-${number}`)) number++;
  return `${stem}-${number}`;
}

/** The parts that stand `apart` show their own problems. */
function Controls({ list, apart = [] }: { list: Part; apart?: Part[] }) {
  const shownElsewhere = [...apart, ...LISTS.flatMap(([name]) => list.items(name))].flatMap(within);
  const rule = { name: freeName("rule", list.items("access_rules")), at: ["http"], condition: "false", action: "deny" };
  const guardrail = { name: freeName("guardrail", list.items("guardrails")), detect: ["card"], action: "block" };
  return (
    <Stack gap="sm">
      <Findings problems={within(list).filter((problem) => !shownElsewhere.includes(problem))} />
      {LISTS.map(([name, noun, Fields]) =>
        list.items(name).map((part, index) => (
          <Stack key={`${name} ${index}`} gap="xs" role="group" aria-label={`${noun} ${index + 1}`}>
            <Group gap={4}>
              <Text size="sm" fw={600} mr="auto">
                {noun} {index + 1}
              </Text>
              {name === "access_rules" && index > 0 && (
                <ActionIcon variant="subtle" color="gray" aria-label="Move up" onClick={() => part.moveUp()}>
                  <IconArrowUp size={16} aria-hidden />
                </ActionIcon>
              )}
              <RemoveButton label="Remove" onClick={() => part.remove()} />
            </Group>
            <Fields part={part} />
            <Findings problems={within(part)} />
            <Divider mt="xs" />
          </Stack>
        )),
      )}
      <Group gap="xs">
        <AddButton label="Add a rule" onClick={() => list.add("access_rules", rule)} />
        <AddButton label="Add a budget" onClick={() => list.add("budgets", { calls: "1000", per: "day" })} />
        <AddButton
          label="Add a budget of a value"
          onClick={() => list.add("budgets", { amount: "10000", of: "body.amount", per: "day" })}
        />
        <AddButton label="Add a guardrail" onClick={() => list.add("guardrails", guardrail)} />
      </Group>
      <NativeSelect
        label="The first rule that matches decides. A call that none matches is"
        data={DEFAULTS}
        {...list.text("default_action")}
        value={list.get("default_action") || "allow"}
      />
    </Stack>
  );
}
