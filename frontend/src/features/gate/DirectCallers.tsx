import { Alert, Anchor, Group, List } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { IconRouteOff } from "@tabler/icons-react";

import type { Page, Schemas } from "../../api/client";
import { useGet } from "../../api/queries";
import { plural } from "../../ui";
import { namesOf, sentence } from "./calls";

/** The published agents and connections that Gate never sees. */
export function DirectCallers() {
  const [open, { toggle }] = useDisclosure();
  const callers = useGet<Page<Schemas["DirectCaller"]>>("models", "/gate/direct-callers").data?.results ?? [];
  if (callers.length === 0) return null;
  const counts = ["agent", "connection"].flatMap((kind) => {
    const some = callers.filter((caller) => caller.kind === kind).length;
    return some ? [plural(some, kind)] : [];
  });
  return (
    <Alert role="note" aria-label="Calls past Gate" color="gray" py="xs" icon={<IconRouteOff size={18} />}>
      <Group gap="0 8px">
        {namesOf(counts)} {callers.length === 1 ? "calls" : "call"} directly, past these rules and this trail.
        <Anchor component="button" size="sm" aria-expanded={open} onClick={toggle}>
          {open ? "Hide them" : "Show which"}
        </Anchor>
      </Group>
      {open && (
        <List size="sm" mt={6} style={{ overflowWrap: "anywhere" }}>
          {callers.map(({ kind, name, origin }) => (
            <List.Item key={kind + name}>
              {sentence(kind)} <b>{name}</b> calls {origin}
            </List.Item>
          ))}
        </List>
      )}
    </Alert>
  );
}
