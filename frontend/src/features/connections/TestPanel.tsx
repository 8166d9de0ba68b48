import { Alert, Button, Stack, Text, TextInput, Title } from "@mantine/core";
import { IconPlugConnected } from "@tabler/icons-react";
import { useState } from "react";

import { toJson } from "../../api/json";
import { useUser } from "../../api/session";
import { Difference, type ToolDifference } from "./Difference";
import { listOf, toolName } from "./file";
import type { Form } from "./form";
import { repinned } from "./McpTools";
import type { Test } from "./useTest";

type Props = {
  form: Form;
  content: string;
  readOnly?: boolean;
  test: Test;
};

export function TestPanel({ form, content, readOnly, test }: Props) {
  const user = useUser();
  const [listPath, setListPath] = useState("");
  const tools = listOf(form.fields.tools);
  const pinned = listOf(form.fields.toolDefinitions).map((tool) => toJson(tool));
  const found = test.findingFor(form.fields);
  const error = test.holdsFor(form.fields) ? test.error : null;
  const open = (found?.differences ?? []).filter(
    ({ tool, served }) => tools.map(toolName).includes(tool) && !pinned.includes(toJson(served)),
  );

  function approve({ tool, served }: ToolDifference) {
    // A definition written under `tools` would outrank the pinned one, so only the name stays there.
    const listed = tools.flatMap((one) => (toolName(one) !== tool ? [one] : served ? [tool] : []));
    form.change({ tools: listed, ...repinned(form, tool, served) });
  }

  return (
    <Stack gap="sm">
      <Title order={2} size="h3">
        Test
      </Title>
      <Text size="sm" c="dimmed">
        Reaches the server with this draft and changes nothing there.
        {Boolean(form.fields.secretRef ?? form.fields.tls) &&
          user.can("admin") &&
          ` If it passes, your test also allows the ${form.fields.tls ? "secrets" : "secret"} to be sent to this address${form.fields.oauth2 ? " and the token URL" : ""}.`}
      </Text>
      {(form.fields.type === "http" || form.fields.type === "openapi") && (
        <TextInput
          label={form.fields.paging === undefined ? "A path to read" : "A list to try the paging on"}
          description={
            form.fields.paging === undefined
              ? "Optional. What the server sends is not shown."
              : "Its first two pages are read."
          }
          placeholder="/orders?limit=2"
          value={listPath}
          onChange={(event) => {
            setListPath(event.currentTarget.value);
            test.reset();
          }}
        />
      )}
      <Button
        w="fit-content"
        variant="default"
        disabled={!user.can("modeler")}
        loading={test.isPending}
        leftSection={<IconPlugConnected size={16} aria-hidden />}
        onClick={() => test.mutate({ content, list_path: listPath })}
      >
        Test connection
      </Button>
      {(found ?? error) && (
        <Alert
          color={found?.unchecked ? "yellow" : found?.ok ? "green" : "red"}
          title={found?.unchecked ? "Reached, but not confirmed" : found?.ok ? "Connected" : "The test failed"}
          style={{ overflowWrap: "anywhere" }}
        >
          {found?.message ?? error?.message} {found?.unchecked}
        </Alert>
      )}
      {test.data && !found && (
        <Text size="sm" c="dimmed" role="status">
          The settings have changed since the last test.
        </Text>
      )}
      {found?.ok && form.fields.type === "mcp" && tools.length > 0 && (
        <Text size="sm" c="dimmed">
          {open.length
            ? "Agents see the pinned definitions until you approve these and publish."
            : "The draft's tool definitions match the server's."}
        </Text>
      )}
      {open.map((difference) => (
        <Difference
          key={difference.tool}
          difference={difference}
          onApprove={readOnly ? undefined : () => approve(difference)}
        />
      ))}
    </Stack>
  );
}
