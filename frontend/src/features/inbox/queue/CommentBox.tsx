/** A box for a comment. After an @ it offers the people who can be told. */
import { Combobox, Text, Textarea, type TextareaProps, useCombobox } from "@mantine/core";
import { useEffect, useRef, useState } from "react";
import { flushSync } from "react-dom";

import type { Page, Schemas } from "../../../api/client";
import { useGet } from "../../../api/queries";

const BEGUN = /(?<=(?:^|[\s(])@)[\p{L}\p{N}_.@+'-]{0,150}$/u;

type Props = Omit<TextareaProps, "value" | "onChange"> & {
  task: string;
  value: string;
  onChange: (text: string) => void;
};

export function CommentBox({ task, value, onChange, ...rest }: Props) {
  const box = useRef<HTMLTextAreaElement>(null);
  const [caret, setCaret] = useState<number>();
  const search = caret === undefined ? undefined : BEGUN.exec(value.slice(0, caret))?.[0];
  const path = search === undefined ? null : `/tasks/${task}/mentionable`;
  const found = useGet<Page<Schemas["Person"]>>("people", path, { search }).data?.results;
  const opened = path !== null && found !== undefined;
  const combobox = useCombobox({ opened, onOpenedChange: (open) => open || setCaret(undefined) });
  const { selectFirstOption } = combobox;
  useEffect(() => void selectFirstOption(), [found, selectFirstOption]);

  function mention(username: string) {
    const before = `${value.slice(0, caret! - search!.length)}${username} `;
    flushSync(() => {
      onChange(before + value.slice(caret));
      setCaret(undefined);
    });
    box.current?.setSelectionRange(before.length, before.length);
  }

  return (
    <Combobox store={combobox} onOptionSubmit={mention} position="top-start">
      <Combobox.Target withKeyboardNavigation={opened} withAriaAttributes={opened}>
        <Textarea
          {...rest}
          ref={box}
          value={value}
          onChange={({ target }) => {
            onChange(target.value);
            setCaret(target.selectionStart);
          }}
          onBlur={() => setCaret(undefined)}
        />
      </Combobox.Target>
      <Combobox.Dropdown hidden={!opened}>
        <Combobox.Options aria-label="People to mention">
          {found?.map(({ username, name }) => (
            <Combobox.Option key={username} value={username}>
              @{username}{" "}
              <Text span inherit opacity={0.85}>
                {name}
              </Text>
            </Combobox.Option>
          ))}
        </Combobox.Options>
        {found?.length === 0 && <Combobox.Empty>Nobody of that name can be told of this task.</Combobox.Empty>}
      </Combobox.Dropdown>
    </Combobox>
  );
}
