import { Group, Input, NumberInput, Stack, Switch, Textarea, TextInput } from "@mantine/core";

import { Section } from "../../ui";
import { FileEditor, type Form, SchemaFields, UNDER } from "../connections";
import type { EditorProps } from "../editing";
import { Documents } from "./Documents";
import { ModelSettings } from "./ModelSettings";
import { Asks } from "./People";
import { ToolAccess } from "./ToolAccess";
import { TryPanel } from "./TryPanel";

function Settings({ form }: { form: Form }) {
  const anthropic = form.fields.provider === "anthropic";
  return (
    <>
      <Section title="Agent">
        <Stack gap="sm">
          <Group align="flex-start">
            <TextInput flex={1} {...form.text("name")} label="Name" />
            <TextInput flex={2} {...form.text("description")} label="Description" />
          </Group>
          <Textarea
            {...UNDER}
            {...form.text("instruction")}
            label="Instruction"
            description="Write ${orderId} to put a variable of the case into it"
            autosize
            minRows={3}
          />
        </Stack>
      </Section>
      <ModelSettings form={form} />
      <ToolAccess form={form} />
      <Asks form={form} />
      <Section
        title="Bounds"
        note="Each of the first three ends the step with its own error, which a boundary event can catch."
      >
        <Group grow align="flex-start">
          <NumberInput {...form.number("maxIterations")} label="Most turns" allowDecimal={false} required />
          <NumberInput {...form.number("deadlineSeconds")} label="Deadline in seconds" placeholder="None" />
          <NumberInput
            {...form.number("tokenBudget")}
            label="Token budget"
            placeholder="None"
            allowDecimal={false}
            thousandSeparator=","
          />
          <NumberInput
            {...form.number("maxOutputTokens")}
            label="Tokens per reply"
            placeholder={anthropic ? "8,192" : "No limit"}
            allowDecimal={false}
            thousandSeparator=","
          />
        </Group>
        <Switch
          mt="sm"
          label="Shorten old tool results"
          description="Only when the conversation no longer fits the model. Otherwise the step ends there."
          checked={form.fields.shortenOldResults !== false}
          onChange={(event) => form.set("shortenOldResults", event.currentTarget.checked ? undefined : false)}
        />
      </Section>
      <Section
        title="Answer"
        note="With fields, the answer is checked and reaches the process as data. With none, it is text."
      >
        <SchemaFields
          noun="field"
          value={form.fields.outputSchema}
          onChange={(outputSchema) => form.change({ outputSchema })}
        />
        {form.error("outputSchema") && <Input.Error mt="xs">{form.error("outputSchema")}</Input.Error>}
      </Section>
      <Documents form={form} />
    </>
  );
}

export default function AgentEditor(props: EditorProps) {
  return (
    <FileEditor
      {...props}
      settings={(form) => <Settings form={form} />}
      trial={(form, content) => <TryPanel form={form} content={content} />}
    />
  );
}
