import { Checkbox, Group, Table, Text } from "@mantine/core";
import { use, useState } from "react";

import { count, plural, SearchInput } from "../../ui";
import { type Fields, listOf, namesOf, toggled, toolName } from "./file";
import type { Form } from "./form";
import { ReadOnly } from "./readOnly";

export type Listed = { name: string; description: string; reads?: boolean };
type Props = { form: Form; tools: Listed[]; alsoChange?: (name: string, offered: boolean) => Fields };

const SEARCHED_FROM = 10;
const MOST_SHOWN = 50;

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
  const [search, setSearch] = useState("");
  const [onlyOffered, setOnlyOffered] = useState(false);
  const all = [...tools, ...others];
  const long = all.length >= SEARCHED_FROM;
  // A reader cannot type a search, and gets all that agents may call.
  const reading = use(ReadOnly) && long;
  const words = search.toLowerCase().split(/\s+/);
  const matching = all.filter(
    ({ name, description }) =>
      (!(onlyOffered || reading) || offered.includes(name)) &&
      words.every((word) => `${name} ${description}`.toLowerCase().includes(word)),
  );
  const shown = reading ? matching : matching.slice(0, MOST_SHOWN);
  return (
    <>
      {long && !reading && (
        <Group>
          <SearchInput label="Search the tools" value={search} onSearch={setSearch} flex="1 1 200px" />
          <Checkbox
            label={`Only the ${count(offered.length)} that agents may call`}
            checked={onlyOffered}
            onChange={(event) => setOnlyOffered(event.currentTarget.checked)}
          />
        </Group>
      )}
      <Table horizontalSpacing={0} aria-label="Tools">
        <Table.Thead>
          <Table.Tr>
            <Table.Th>Tool</Table.Th>
            <Table.Th w={130}>Agents may call</Table.Th>
            <Table.Th w={100}>Only reads</Table.Th>
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {shown.map(({ name, description, reads }) => (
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
      {shown.length < all.length && (
        <Text size="sm" c="dimmed" role="status">
          Showing {count(shown.length)} of {plural(all.length, "tool")}.{" "}
          {reading ? "Agents may call no other." : "Search to find the others."}
        </Text>
      )}
    </>
  );
}
