/** Any error in a process, a case or a decision, with a field for each setting that causes it. */
import { Alert, Button, Group, Modal, Stack, Text, Textarea } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, type Schemas } from "../../api/client";
import { Loaded } from "../../ui";
import type { Draft, Problem } from "../editing";

type Setting = Schemas["CausingSetting"];
type Find = (path: number[]) => Element;

function changed(xml: string, change: (find: Find) => void): string {
  const file = new DOMParser().parseFromString(xml, "application/xml");
  change((path) => path.reduce<Element>((parent, index) => parent.children[index]!, file.documentElement));
  return new XMLSerializer().serializeToString(file);
}

/** Empty text removes an attribute. */
function set(find: Find, { path, namespace, attribute }: Setting, value: string): void {
  const element = find(path);
  const written = attribute && element.getAttributeNodeNS(namespace, attribute);
  if (!attribute) element.textContent = value;
  else if (!value) element.removeAttributeNS(namespace, attribute);
  else if (written) written.value = value;
  else element.setAttribute(attribute, value);
}

type CausesProps = { causes: Schemas["Causes"]; onChange: (change: (find: Find) => void) => void };

function Causes({ causes: { settings, removal }, onChange }: CausesProps) {
  const [typed, setTyped] = useState(settings.map(({ value }) => value));
  const edited = [...settings.entries()].filter(([index, { value }]) => typed[index] !== value);
  if (!settings.length && !removal)
    return <Text size="sm">No setting in this file causes it. Add what the message asks for.</Text>;
  return (
    <>
      {!settings.length && (
        <Text size="sm">
          No single setting causes it. Change or add what the message asks for in the editor, or remove this part.
        </Text>
      )}
      {settings.map((setting, index) => (
        <Group key={index} gap="xs" wrap="nowrap" align="flex-end">
          <Textarea
            flex={1}
            autosize
            maxRows={12}
            spellCheck={false}
            styles={{ input: { fontFamily: "var(--mantine-font-family-monospace)" } }}
            label={setting.name}
            description={`In ${setting.place}`}
            value={typed[index]}
            onChange={(event) => setTyped(typed.with(index, event.currentTarget.value))}
          />
          {setting.removable && (
            <Button
              variant="default"
              aria-label={`Remove ${setting.name}`}
              onClick={() => onChange((find) => set(find, setting, ""))}
            >
              Remove
            </Button>
          )}
        </Group>
      ))}
      <Group justify="flex-end" gap="xs">
        {removal && (
          <Button
            variant="default"
            onClick={() => onChange((find) => removal.paths.map(find).forEach((each) => each.remove()))}
          >
            Remove the {removal.name}
          </Button>
        )}
        {settings.length > 0 && (
          <Button
            disabled={!edited.length}
            onClick={() => onChange((find) => edited.forEach(([index, each]) => set(find, each, typed[index]!)))}
          >
            Apply
          </Button>
        )}
      </Group>
    </>
  );
}

export function Fix({ draft, problem, onClose }: { draft: Draft; problem: Problem; onClose: () => void }) {
  const { content, model } = draft;
  const { element, message } = problem;
  const query = useQuery({
    queryKey: ["causes", model.id, content, element, message],
    queryFn: () => api.post<Schemas["Causes"]>(`/models/${model.id}/causes`, { content, element, message }),
    gcTime: 0,
    staleTime: Infinity,
  });
  function apply(change: (find: Find) => void) {
    draft.replace(changed(content, change));
    onClose();
  }
  return (
    <Modal opened onClose={onClose} title="Fix this error" size="lg">
      <Stack gap="sm">
        <Alert color="red" p="xs" role="status" style={{ overflowWrap: "anywhere" }}>
          {message}
        </Alert>
        <Loaded query={query} rows={2}>
          {(causes) => <Causes key={query.dataUpdatedAt} causes={causes} onChange={apply} />}
        </Loaded>
      </Stack>
    </Modal>
  );
}
