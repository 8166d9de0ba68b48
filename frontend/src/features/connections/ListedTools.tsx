import { Checkbox, Table, Text } from "@mantine/core";

import { type Fields, listOf, namesOf, toggled, toolName } from "./file";
import type { Form } from "./form";

export type Listed = { name: string; description: string; reads?: boolean };
type Props = { form: Form; tools: Listed[]; alsoChange?: (name: string, offered: boolean) => Fields };

/** Chooses among the tools that a server or a document describes. */
export function ListedTools({ form, tools, alsoChange }: Props) {
  const listed = listOf(form.fields.tools);
  const offered = listed.map(toolName);
  const readOnly = namesOf(form.fields.readOnlyTools);
  const others = offered
    .filter((name) => !tools.some((tool) => tool.name === name))
    .map((name): Listed => ({ name, description: "" }));
  const offer = (name: string, on: boolean) =>
    form.change({
      tools: on ? [...listed, name] : listed.filter((tool) => toolName(tool) !== name),
      ...alsoChange?.(name, on),
    });
  return (
    <Table horizontalSpacing={0}>
      <Table.Thead>
        <Table.Tr>
          <Table.Th>Tool</Table.Th>
          <Table.Th w={130}>Agents may call</Table.Th>
          <Table.Th w={100}>Only reads</Table.Th>
        </Table.Tr>
      </Table.Thead>
      <Table.Tbody>
        {[...tools, ...others].map(({ name, description, reads }) => (
          <Table.Tr key={name}>
            <Table.Td>
              <Text size="sm" ff="monospace" fw={600}>
                {name}
              </Text>
              <Text size="xs" c="dimmed" lineClamp={3}>
                {description}
              </Text>
            </Table.Td>
            <Table.Td>
              <Checkbox
                aria-label={`Agents may call ${name}`}
                checked={offered.includes(name)}
                onChange={(event) => offer(name, event.currentTarget.checked)}
              />
            </Table.Td>
            <Table.Td>
              <Checkbox
                aria-label={`${name} only reads`}
                disabled={reads}
                checked={reads || readOnly.includes(name)}
                onChange={(event) =>
                  form.change({ readOnlyTools: toggled(readOnly, name, event.currentTarget.checked) })
                }
              />
            </Table.Td>
          </Table.Tr>
        ))}
      </Table.Tbody>
    </Table>
  );
}
