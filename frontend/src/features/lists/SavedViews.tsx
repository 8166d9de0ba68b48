import { Button, Group, Menu, Modal, NativeSelect, Stack, Text, TextInput } from "@mantine/core";
import { IconBookmark, IconChevronDown } from "@tabler/icons-react";
import { type FormEvent, useState } from "react";
import { Link, useSearchParams } from "react-router";

import { api, type Page, type Schemas } from "../../api/client";
import { useAction, useGet } from "../../api/queries";
import { useUser } from "../../api/session";
import { confirm } from "../../ui";

type View = Schemas["SavedView"];
type List = "cases" | "tasks" | "reports";

const PAGES = { cases: "/cases", tasks: "/inbox", reports: "/reports" };

function inOrder(query: string | URLSearchParams): string {
  const parameters = new URLSearchParams(query);
  parameters.sort();
  return parameters.toString();
}

function SaveView({ list, query, own, onDone }: { list: List; query: string; own: View[]; onDone: () => void }) {
  const { groups } = useUser();
  const [name, setName] = useState("");
  const [chosen, setChosen] = useState<string>();
  const replaced = own.find((view) => view.name === name.trim());
  const group = chosen ?? groups.find((each) => each === replaced?.group) ?? "";
  const save = useAction(() => api.post("/views", { list, name, query, group: group || null }), {
    refresh: ["views"],
    done: "The view is saved",
    onSuccess: onDone,
  });
  function submit(event: FormEvent) {
    event.preventDefault();
    save.mutate();
  }
  return (
    <Stack component="form" gap="sm" onSubmit={submit}>
      <TextInput
        label="Name"
        required
        maxLength={80}
        data-autofocus
        value={name}
        onChange={(event) => setName(event.target.value)}
      />
      <NativeSelect
        label="Share with"
        description="They get the filters, the order and the columns, and see only what they may see anyway."
        data={[{ value: "", label: "Nobody" }, ...groups]}
        value={group}
        onChange={(event) => setChosen(event.target.value)}
      />
      <Group justify="flex-end">
        <Button type="submit" loading={save.isPending}>
          {replaced ? "Replace the view" : "Save the view"}
        </Button>
      </Group>
    </Stack>
  );
}

/** A view is the query string of a list's page, under a name. `alike` are those that the page shows now. */
export function useSavedViews(list: List) {
  const query = inOrder(useSearchParams()[0]);
  const views = useGet<Page<View>>("views", "/views", { list }).data?.results ?? [];
  return { query, views, alike: views.filter((view) => inOrder(view.query) === query) };
}

export function SavedViews({ list }: { list: List }) {
  const { username } = useUser();
  const { query, views, alike } = useSavedViews(list);
  const current = alike[0];
  const [saving, setSaving] = useState(false);
  const remove = useAction((view: View) => api.delete(`/views/${view.id}`), { refresh: ["views"] });
  const askToRemove = (view: View) =>
    confirm({
      title: `Remove the view “${view.name}”?`,
      consequence: view.group ? `The group ${view.group} loses it too.` : "Only the view goes.",
      action: "Remove",
      onConfirm: () => remove.mutate(view),
    });
  return (
    <>
      <Menu position="bottom-start" shadow="md" width={280}>
        <Menu.Target>
          <Button
            variant={current ? "light" : "subtle"}
            size="compact-sm"
            fz="xs"
            maw={260}
            leftSection={<IconBookmark size={15} aria-hidden />}
            rightSection={<IconChevronDown size={13} aria-hidden />}
          >
            {current?.name ?? "Saved views"}
          </Button>
        </Menu.Target>
        <Menu.Dropdown mah={420} style={{ overflowY: "auto" }}>
          {views.map((view) => (
            <Menu.Item key={view.id} component={Link} to={`${PAGES[list]}?${inOrder(view.query)}`}>
              {view.name}
              {view.group && (
                <Text size="xs" c="dimmed">
                  Shared with {view.group} by {view.owner === username ? "you" : view.owner}
                </Text>
              )}
            </Menu.Item>
          ))}
          {views.length > 0 && <Menu.Divider />}
          <Menu.Item onClick={() => setSaving(true)}>Save this view…</Menu.Item>
          {current?.removable && <Menu.Item onClick={() => askToRemove(current)}>Remove this view</Menu.Item>}
        </Menu.Dropdown>
      </Menu>
      <Modal opened={saving} onClose={() => setSaving(false)} title="Save this view">
        <SaveView
          list={list}
          query={query}
          own={views.filter((view) => view.owner === username)}
          onDone={() => setSaving(false)}
        />
      </Modal>
    </>
  );
}
