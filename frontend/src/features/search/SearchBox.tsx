import { ActionIcon, Combobox, Loader, Modal, Text, TextInput, Tooltip, useCombobox } from "@mantine/core";
import { useDebouncedValue, useDisclosure, useHotkeys } from "@mantine/hooks";
import { IconSearch } from "@tabler/icons-react";
import { useEffect, useState } from "react";

import { type Place, useGoTo } from "../../ui";
import { useFindings } from "./useFindings";

function Search({ onDone }: { onDone: () => void }) {
  const [typed, setTyped] = useState("");
  const [text] = useDebouncedValue(typed.trim(), 200);
  const { groups, loading, error } = useFindings(text);
  const settled = text === typed.trim() && !loading;
  // Enter must never open what an earlier text found.
  const shown = settled ? groups : [];
  const findings = shown.flatMap(([, found]) => found);
  const store = useCombobox({ opened: true });
  const { selectFirstOption } = store;
  const first = findings[0]?.to;
  useEffect(() => void selectFirstOption(), [first, selectFirstOption]);
  const goTo = useGoTo();
  function open(place: Place) {
    onDone();
    goTo(place);
  }
  return (
    <Combobox store={store} onOptionSubmit={(to) => open(findings.find((each) => each.to === to)!)}>
      <Combobox.EventsTarget withExpandedAttribute>
        <TextInput
          size="md"
          data-autofocus
          aria-label="Search cases, tasks and models"
          placeholder="A business key, a field's value, a task or a model"
          maxLength={200}
          leftSection={settled ? <IconSearch size={17} aria-hidden /> : <Loader size={15} color="gray" />}
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
          onKeyDown={({ key, nativeEvent }) => {
            if (key === "Enter" && !settled && !nativeEvent.isComposing)
              open({ to: `/cases?search=${encodeURIComponent(typed.trim())}` });
          }}
        />
      </Combobox.EventsTarget>
      <Combobox.Options aria-label="Results" mt="xs" hidden={!shown.length}>
        {shown.map(([heading, found]) => (
          <Combobox.Group key={heading} label={heading}>
            {found.map(({ to, title, note }) => (
              <Combobox.Option key={to} value={to}>
                <Text size="sm" truncate>
                  {title}
                </Text>
                <Text size="xs" truncate opacity={0.85}>
                  {note}
                </Text>
              </Combobox.Option>
            ))}
          </Combobox.Group>
        ))}
      </Combobox.Options>
      <Text role="status" size="sm" c="dimmed" ta="center">
        {error?.message ?? (settled && text && !findings.length && "Nothing that you may see matches.")}
      </Text>
    </Combobox>
  );
}

/** Ctrl+K or Cmd+K opens it, also from inside a box or an editor. */
export function SearchBox() {
  const [opened, { open, close }] = useDisclosure();
  useHotkeys([["mod+K", open]], [], true);
  return (
    <>
      <Tooltip label="Search (Ctrl+K or ⌘K)">
        <ActionIcon
          variant="subtle"
          color="gray"
          aria-label="Search"
          aria-keyshortcuts="Control+K Meta+K"
          onClick={open}
        >
          <IconSearch size={18} aria-hidden />
        </ActionIcon>
      </Tooltip>
      <Modal opened={opened} onClose={close} title="Search" size="lg" centered={false}>
        <Search onDone={close} />
      </Modal>
    </>
  );
}
