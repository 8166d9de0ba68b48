import {
  Checkbox,
  Group,
  Input,
  NativeSelect,
  Paper,
  Stack,
  TagsInput,
  Text,
  Textarea,
  TextInput,
} from "@mantine/core";

import { isObject } from "../../api/json";
import { type Fields, listOf, merged, namesOf, textOf, toggled, toolName } from "./file";
import { CODE, type Form, formOf, UNDER } from "./form";
import { AddButton, RemoveButton } from "./RowButtons";
import { SchemaFields } from "./SchemaFields";

const USUAL_ARGUMENTS: Record<string, string> = {
  http: "They fill the path. The rest go in the query or, for a write, the JSON body.",
  email: "With none listed, the model gives to, subject and body.",
  a2a: "With none listed, the model gives a message.",
  script: "Each is a variable of the script.",
  jq: "Together they are the program's input.",
};

function FixedPart({ type, tool }: { type: string; tool: Form }) {
  if (type === "script")
    return (
      <Textarea
        {...CODE}
        {...tool.text("code")}
        label="Python code"
        description="The last expression is the result."
        autosize
        minRows={3}
      />
    );
  if (type === "jq") return <Textarea {...CODE} {...tool.text("program")} label="jq program" autosize minRows={2} />;
  if (type === "email") {
    return (
      <Group grow align="flex-start">
        <TagsInput
          {...UNDER}
          {...tool.names("recipients")}
          label="Allowed recipients"
          description="Addresses, or a pattern such as *@example.com"
        />
        <TextInput
          {...UNDER}
          {...tool.text("subject")}
          label="Fixed subject"
          description="Leave empty to let the model write it"
        />
      </Group>
    );
  }
  if (type !== "http") return null;
  return (
    <Group align="flex-start">
      <NativeSelect
        w={120}
        {...tool.text("method")}
        value={textOf(tool.fields.method).toUpperCase() || "GET"}
        label="Method"
        data={["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"]}
      />
      <TextInput flex={1} {...CODE} {...tool.text("path")} label="Path" placeholder="/orders/{orderId}" />
    </Group>
  );
}

/** Tools that the connection itself describes: a name, a fixed part, and the arguments left to the model. */
export function NamedTools({ form }: { form: Form }) {
  const type = textOf(form.fields.type);
  const tools = listOf(form.fields.tools).map((tool): Fields => (isObject(tool) ? tool : { name: tool }));
  const readOnly = namesOf(form.fields.readOnlyTools);

  function replace(index: number, next: Fields | null) {
    const before = toolName(tools[index]);
    form.change({
      tools: tools.flatMap((tool, other) => (other === index ? (next ?? []) : tool)),
      readOnlyTools: readOnly.flatMap((name) => (name !== before ? name : next ? toolName(next) : [])),
    });
  }

  return (
    <Stack gap="sm">
      {tools.length === 0 && (
        <Text size="sm" c="dimmed">
          With no tools, only tasks in a diagram can use this connection.
        </Text>
      )}
      {tools.map((fields, index) => {
        const tool = formOf(fields, (changes) => replace(index, merged(fields, changes)));
        const name = toolName(fields);
        return (
          <Paper key={index} withBorder p="sm">
            <Stack gap="sm">
              <Group align="flex-end" wrap="nowrap">
                <TextInput w={180} {...tool.text("name")} label="Tool name" />
                <TextInput flex={1} {...tool.text("description")} label="Description for the model" />
                <RemoveButton label={`Remove the tool ${name}`} onClick={() => replace(index, null)} />
              </Group>
              <FixedPart type={type} tool={tool} />
              <Input.Wrapper label="Arguments" labelElement="div" description={USUAL_ARGUMENTS[type]} />
              <SchemaFields
                noun="argument"
                value={fields.inputSchema}
                onChange={(inputSchema) => tool.change({ inputSchema })}
              />
              {!["script", "jq", "email"].includes(type) && (
                <Checkbox
                  label="Only reads, so it may be repeated"
                  checked={readOnly.includes(name)}
                  onChange={(event) =>
                    form.change({ readOnlyTools: toggled(readOnly, name, event.currentTarget.checked) })
                  }
                />
              )}
            </Stack>
          </Paper>
        );
      })}
      <AddButton
        label="Add tool"
        onClick={() => form.change({ tools: [...tools, { name: `tool${tools.length + 1}` }] })}
      />
    </Stack>
  );
}
