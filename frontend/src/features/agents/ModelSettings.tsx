import { Group, NativeSelect, Stack, TagsInput, Textarea, TextInput } from "@mantine/core";
import { useState } from "react";

import { toJson } from "../../api/json";
import { Section } from "../../ui";
import { CODE, type Form, parseFile, SecretField, Suggesting, UNDER, useAddress } from "../connections";
import { useModelDoor } from "../gate";
import { STAND_IN } from "./turns";

const PROVIDERS = [
  { value: "openai-responses", label: "OpenAI (Responses API)" },
  { value: "openai", label: "OpenAI-compatible (chat completions)" },
  { value: "anthropic", label: "Anthropic" },
];
const EFFORTS = [
  { value: "", label: "The model's default" },
  "none",
  "minimal",
  "low",
  "medium",
  "high",
  "xhigh",
  "max",
];

function ExtraBody({ form }: { form: Form }) {
  // What is being typed is not always JSON yet.
  const [typed, setTyped] = useState<string>();
  const stored = form.fields.extraBody === undefined ? "" : toJson(form.fields.extraBody, 2);
  const unusable = typed !== undefined && !parseFile(typed.trim() || "{}");
  return (
    <Textarea
      {...UNDER}
      {...CODE}
      name="extraBody"
      label="Extra request fields"
      description="A JSON object that is added to each request"
      placeholder='{"service_tier": "flex"}'
      autosize
      value={typed ?? stored}
      error={unusable ? "This is not a JSON object yet, so it is not saved." : form.error("extraBody")}
      onChange={({ currentTarget: { value } }) => {
        setTyped(value);
        const extraBody = parseFile(value.trim() || "{}");
        if (extraBody) form.change({ extraBody });
      }}
      onBlur={() => unusable || setTyped(undefined)}
    />
  );
}

export function ModelSettings({ form }: { form: Form }) {
  const anthropic = form.fields.provider === "anthropic";
  const gate = useModelDoor().url;
  const { address, note } = useAddress(form.fields.baseURL);
  const atGate = gate !== undefined && address === gate;
  return (
    <Section title="Model">
      <Stack gap="sm">
        <Group grow align="flex-start">
          <NativeSelect {...form.text("provider")} label="Provider" data={PROVIDERS} />
          <TextInput
            {...UNDER}
            {...form.text("model")}
            label="Model"
            description={form.fields.model === STAND_IN && "A rule-based stand-in, not a language model"}
          />
        </Group>
        <Group grow align="flex-start">
          <NativeSelect {...form.text("reasoningEffort")} label="Reasoning effort" data={EFFORTS} />
          <TagsInput
            {...UNDER}
            {...form.names("fallbackModels")}
            label="Fallbacks"
            description="Asked in this order when the model is not available"
          />
        </Group>
        <Group grow align="flex-start">
          <Suggesting
            form={form}
            field="baseURL"
            data={gate ? [{ group: "This server's Gate", items: [gate] }] : []}
            label="Base URL"
            placeholder={anthropic ? "https://api.anthropic.com" : "https://api.openai.com/v1"}
            description={
              atGate
                ? "This server's Gate, which puts each turn under its rules"
                : (note ?? "Point it at Gate to put each turn under its rules")
            }
          />
          <SecretField
            form={form}
            description={`The secret that holds ${atGate ? "a key of Gate's" : "the key"}, from Admin, Secrets`}
          />
        </Group>
        <Group grow align="flex-start">
          <ExtraBody form={form} />
          <TextInput
            {...UNDER}
            {...form.text("authHeader")}
            label="Header for the key"
            placeholder={String(form.fields.baseURL).includes("api-version=") ? "api-key" : "Authorization"}
            description="Only if the server wants one of its own"
          />
        </Group>
      </Stack>
    </Section>
  );
}
