import { ActionIcon, Button, Menu, Text } from "@mantine/core";
import { IconDots, IconFile } from "@tabler/icons-react";
import { useState } from "react";

import { isFile } from "../../api/files";
import { isObject, toJson } from "../../api/json";
import { showError } from "../../api/queries";
import { confirm, humanize, Value } from "../../ui";
import classes from "./CaseWork.module.css";
import { type FileItem, usePlanAction } from "./plan";
import { ValueDialog } from "./ValueDialog";

const VERBS = { create: "Add", update: "Edit", replace: "Replace" };

/**
 * An update merges fields: unchanged ones are left out, so that they keep their type, and removed ones become null.
 * A file goes whole, since the case gets its bytes only by its whole value.
 */
function changesTo(before: unknown, after: unknown): unknown {
  if (!isObject(before) || !isObject(after)) return after;
  const names = Object.keys({ ...before, ...after });
  return Object.fromEntries(
    names
      .filter((name) => isFile(after) || toJson(before[name] ?? null) !== toJson(after[name] ?? null))
      .map((name) => [name, after[name] ?? null]),
  );
}

export function FileRow({ caseId, item }: { caseId: string; item: FileItem }) {
  const [operation, setOperation] = useState<keyof typeof VERBS>();
  const action = usePlanAction(caseId, item.node, "file", undefined, true);
  const name = humanize(item.name);
  const exists = item.value !== null;
  const main = exists && !item.is_list ? "update" : "create";

  const remove = () =>
    confirm({
      title: `Remove ${name} from the case file?`,
      consequence: "Its value stays in the record. Items that wait for its removal will start or end.",
      action: "Remove",
      onConfirm: () => action.mutate({ item: item.element, operation: "delete" }, { onError: showError }),
    });

  return (
    <li className={classes.row} data-tall aria-label={name}>
      <IconFile size={16} stroke={1.7} className={classes.icon} aria-hidden />
      <div className={classes.name}>
        <Text size="sm">{name}</Text>
        <Text size="xs" c="dimmed" component="div">
          {exists ? <Value value={item.value} /> : "Not there yet"}
        </Text>
      </div>
      {item.editable && (
        <Button
          size="compact-xs"
          variant="default"
          aria-label={`${VERBS[main]} ${name}`}
          onClick={() => setOperation(main)}
        >
          {VERBS[main]}
        </Button>
      )}
      <div className={classes.more}>
        {item.editable && exists && (
          <Menu position="bottom-end">
            <Menu.Target>
              <ActionIcon variant="subtle" color="gray" size="sm" aria-label={`More actions for ${name}`}>
                <IconDots size={16} />
              </ActionIcon>
            </Menu.Target>
            <Menu.Dropdown>
              <Menu.Item onClick={() => setOperation(item.is_list ? "update" : "replace")}>
                {item.is_list ? "Edit the list" : "Replace"}
              </Menu.Item>
              <Menu.Item color="red" onClick={remove}>
                Remove
              </Menu.Item>
            </Menu.Dropdown>
          </Menu>
        )}
      </div>
      {operation && (
        <ValueDialog
          title={`${VERBS[operation]} ${operation === "create" && item.is_list ? "to " : ""}${name}`}
          action="Save"
          initial={operation === "update" ? item.value : undefined}
          onSubmit={(value) =>
            action.mutateAsync({
              item: item.element,
              operation,
              value: operation === "update" ? changesTo(item.value, value) : value,
            })
          }
          onClose={() => setOperation(undefined)}
        />
      )}
    </li>
  );
}
