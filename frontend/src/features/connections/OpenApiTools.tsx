import { Button, FileButton, Group, Stack, Text } from "@mantine/core";
import { IconUpload } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";

import { api, type Schemas } from "../../api/client";
import { toJson } from "../../api/json";
import { useAction } from "../../api/queries";
import { Loaded } from "../../ui";
import { fieldsOf, listOf, textOf } from "./file";
import type { Form } from "./form";
import { ListedTools } from "./ListedTools";

const read = (content: string) => api.post<Schemas["OpenApiReading"]>("/connections/openapi", { content });

/** The document's servers, with their variables at their defaults. A relative address names no server. */
function serversOf(document: unknown): string[] {
  const urls = listOf(fieldsOf(document).servers)
    .map(fieldsOf)
    .map(({ url, variables }) =>
      textOf(url).replace(/\{([^}]+)\}/g, (_, name: string) => textOf(fieldsOf(fieldsOf(variables)[name]).default)),
    );
  return [...new Set(urls.filter((url) => /^https?:\/\//.test(url)))];
}

export function OpenApiTools({ form }: { form: Form }) {
  const { document } = form.fields;
  const content = document ? toJson(document) : "";
  const reading = useQuery({
    queryKey: ["openapi", content],
    queryFn: () => read(content),
    enabled: content !== "",
    staleTime: Infinity,
  });
  const upload = useAction(async (file: File) => read(await file.text()), {
    onSuccess: (result) => form.change({ document: result.document }),
  });
  const info = fieldsOf(fieldsOf(document).info);
  const servers = serversOf(document);
  return (
    <Stack gap="sm">
      <Group justify="space-between">
        <Text size="sm" c={content ? undefined : "dimmed"}>
          {content
            ? `${textOf(info.title) || "OpenAPI document"} ${textOf(info.version)}`
            : "Choose the API's OpenAPI 3 document, in JSON or YAML."}
        </Text>
        <FileButton accept=".json,.yaml,.yml" onChange={(file) => file && upload.mutate(file)}>
          {(props) => (
            <Button
              {...props}
              variant="default"
              size="xs"
              loading={upload.isPending}
              leftSection={<IconUpload size={14} aria-hidden />}
            >
              {content ? "Replace document" : "Choose document"}
            </Button>
          )}
        </FileButton>
      </Group>
      {!servers.includes(textOf(form.fields.endpoint)) &&
        servers.slice(0, 5).map((endpoint) => (
          <Group key={endpoint} justify="space-between" wrap="nowrap">
            <Text size="sm" c="dimmed" style={{ overflowWrap: "anywhere" }}>
              The document names the server {endpoint}
            </Text>
            <Button
              variant="light"
              size="xs"
              flex="none"
              aria-label={`Use as the endpoint: ${endpoint}`}
              onClick={() => form.change({ endpoint })}
            >
              Use as the endpoint
            </Button>
          </Group>
        ))}
      {content && (
        <Loaded query={reading} rows={3}>
          {({ operations }) => (
            <ListedTools
              form={form}
              tools={operations.map((operation) => ({ ...operation, reads: !operation.writes }))}
            />
          )}
        </Loaded>
      )}
    </Stack>
  );
}
