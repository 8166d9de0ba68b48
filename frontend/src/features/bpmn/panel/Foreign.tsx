/** Settings that another tool wrote. They are saved as they are, and the engine honours those it knows. */
import { CloseButton, Group, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";

import type { Node } from "../moddle";
import type { Edit } from "./edit";
import { Fields, Plain } from "./fields";
import type { Written } from "./vendors";

const isSetting = (name: string) => !/^(xmlns|xsi:|\$)/.test(name);
const isKirtos = (node: Node) => node.$type.startsWith("kirto:");

function Row({ name, onRemove, children }: { name: string; onRemove: () => void; children: ReactNode }) {
  return (
    <Group gap={4} wrap="nowrap" align="flex-end">
      <div style={{ flex: 1, minWidth: 0 }}>{children}</div>
      <CloseButton aria-label={`Remove ${name}`} onClick={onRemove} />
    </Group>
  );
}

function Setting({ edit, holder, name }: { edit: Edit; holder: Written["holder"]; name: string }) {
  const label = name === "$body" ? "Text" : name;
  return (
    <Row name={label} onRemove={() => edit.inPlace(() => delete holder[name])}>
      <Plain
        label={label}
        value={String(holder[name])}
        onChange={(text) => edit.inPlace(() => Object.assign(holder, { [name]: text }))}
      />
    </Row>
  );
}

function Extension({ edit, node, among }: { edit: Edit; node: Node; among: Node[] }) {
  const children: Node[] = node.$children ?? [];
  // A field of one line would lose a script's line breaks.
  const names = Object.keys(node).filter((name) => (isSetting(name) || name === "$body") && /^.*$/.test(node[name]));
  return (
    <Stack gap={4}>
      <Row name={node.$type} onRemove={() => edit.inPlace(() => among.splice(among.indexOf(node), 1))}>
        <Text size="xs" ff="monospace" pb={4}>
          {node.$type}
        </Text>
      </Row>
      <Stack gap={4} pl="sm" style={{ borderLeft: "1px solid var(--line)" }}>
        {names.map((name) => (
          <Setting key={name} edit={edit} holder={node} name={name} />
        ))}
        {children.map((child, index) => (
          <Extension key={index} edit={edit} node={child} among={children} />
        ))}
      </Stack>
    </Stack>
  );
}

export function Foreign({ edit, also = [] }: { edit: Edit; also?: (Node | undefined)[] }) {
  const { node } = edit;
  const parts = [node, ...also, node.loopCharacteristics, ...(node.eventDefinitions ?? [])] as (Node | undefined)[];
  const owners = [...new Set(parts)].filter((each) => each !== undefined);
  const lists = owners.map((each): Node[] => each.extensionElements?.values ?? []);
  // What Kirto's own elements have beyond the known settings is a misspelling, and is mended here too.
  const attributes = [...owners, ...lists.flat().filter(isKirtos)].flatMap(({ $attrs = {} }) =>
    Object.keys($attrs).flatMap((name) => (isSetting(name) ? { holder: $attrs, name } : [])),
  );
  const elements = lists.flatMap((among) => among.flatMap((each) => (isKirtos(each) ? [] : { node: each, among })));
  if (!attributes.length && !elements.length) return null;
  return (
    <Fields title="From another tool" note="Kept as they are, unless you change or remove them.">
      {attributes.map((each, index) => (
        <Setting key={index} edit={edit} {...each} />
      ))}
      {elements.map((each, index) => (
        <Extension key={index} edit={edit} {...each} />
      ))}
    </Fields>
  );
}
