import { Alert, Button, Divider, Group, Input, Stack, Text, Textarea, TextInput, Title } from "@mantine/core";
import { useSessionStorage } from "@mantine/hooks";
import { IconPlayerPlay } from "@tabler/icons-react";
import { useState } from "react";

import { api, type Schemas } from "../../api/client";
import { readable } from "../../api/json";
import { useAction } from "../../api/queries";
import type { Entry } from "../../api/record";
import { useUser } from "../../api/session";
import { FilePicker, useIsUploading } from "../../ui";
import { type Form, textOf } from "../connections";
import Conversation from "./Conversation";

const KEYWORDS = new Set("and or not eq ne lt le gt ge div mod empty true false null".split(" "));

/** The variables that an instruction's `${…}` parts read. */
function variablesIn(instruction: string): string[] {
  const code = [...instruction.matchAll(/[$#]\{([^}]*)\}/g)]
    .map((match) => match[1]?.replace(/"[^"]*"|'[^']*'/g, ""))
    .join(" ");
  const names = code.match(/(?<![\p{L}\d_.])[\p{L}_][\p{L}\d_]*(?![\p{L}\d_(])/gu) ?? [];
  return [...new Set(names)].filter((name) => !KEYWORDS.has(name));
}

export function TryPanel({ form, content }: { form: Form; content: string }) {
  const user = useUser();
  const [given, setGiven] = useSessionStorage({
    key: `kirto-trial:${location.pathname}`,
    defaultValue: { prompt: "", texts: {} as Record<string, string> },
  });
  const names = variablesIn(textOf(form.fields.instruction));
  const [files, setFiles] = useState<unknown>([]);
  const uploading = useIsUploading();
  const trial = useAction(
    async () => {
      const variables = Object.fromEntries(names.map((name) => [name, readable(given.texts[name] ?? "")]));
      return api.post<Schemas["AgentTrial"]>("/agents/try", { content, prompt: given.prompt, variables, files });
    },
    { quiet: true },
  );
  const failure = trial.error?.message ?? (trial.data?.failure && textOf(trial.data.failure.message));
  return (
    <Stack gap="sm">
      <Title order={2} size="h3">
        Try it
      </Title>
      <Text size="sm" c="dimmed">
        Runs this draft on its model. Tools that read are called; a write is never sent.
      </Text>
      {names.length > 0 && (
        <Group gap="sm">
          {names.map((name) => (
            <TextInput
              key={name}
              flex="1 1 40%"
              label={name}
              value={given.texts[name] ?? ""}
              onChange={(event) => setGiven({ ...given, texts: { ...given.texts, [name]: event.currentTarget.value } })}
            />
          ))}
        </Group>
      )}
      <Textarea
        label="Prompt"
        autosize
        minRows={2}
        maxRows={10}
        value={given.prompt}
        onChange={(event) => setGiven({ ...given, prompt: event.currentTarget.value })}
      />
      <Input.Wrapper label="Files" id="trial-files">
        <FilePicker id="trial-files" multiple value={files} onChange={setFiles} />
      </Input.Wrapper>
      <Group>
        <Button
          variant="default"
          disabled={!user.can("modeler") || uploading}
          loading={trial.isPending}
          leftSection={<IconPlayerPlay size={16} aria-hidden />}
          onClick={() => trial.mutate()}
        >
          Run agent
        </Button>
        {trial.isPending && (
          <Text size="sm" c="dimmed" role="status">
            The agent is working, for two minutes at most.
          </Text>
        )}
      </Group>
      {failure && (
        <Alert color="red" title="The agent gave no answer" style={{ overflowWrap: "anywhere" }}>
          {failure}
        </Alert>
      )}
      {trial.data && (
        <>
          <Divider />
          <Conversation entries={trial.data.entries as Entry[]} finished />
        </>
      )}
    </Stack>
  );
}
