import { Text } from "@mantine/core";

import { type Fields, fieldsOf, listOf, textOf, toolName } from "./file";
import type { Form } from "./form";
import { ListedTools } from "./ListedTools";

/** The pinned definitions, with that of `name` replaced by `definition` or removed. */
export function repinned(form: Form, name: string, definition?: Fields | null): Fields {
  const pinned = listOf(form.fields.toolDefinitions);
  const known = pinned.some((tool) => toolName(tool) === name);
  return {
    toolDefinitions: (known ? pinned : [...pinned, { name }]).flatMap((tool) =>
      toolName(tool) === name ? (definition ?? []) : [tool],
    ),
  };
}

/** `served` is what the last test found. Offering a tool pins it as the server described it then. */
export function McpTools({ form, served }: { form: Form; served: Fields[] }) {
  const pinned = listOf(form.fields.toolDefinitions).map(fieldsOf);
  const known = (name: string) =>
    pinned.find((tool) => tool.name === name) ?? served.find((tool) => tool.name === name);
  const names = [...new Set([...served, ...pinned].map(toolName))];
  if (names.length + listOf(form.fields.tools).length === 0) {
    return (
      <Text size="sm" c="dimmed">
        Test the connection to see the tools of its server.
      </Text>
    );
  }
  return (
    <ListedTools
      form={form}
      tools={names.map((name) => ({ name, description: textOf(known(name)?.description) }))}
      alsoChange={(name, offered) => (offered ? repinned(form, name, known(name)) : {})}
    />
  );
}
