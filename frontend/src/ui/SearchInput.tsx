import { TextInput, type TextInputProps } from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import { IconSearch } from "@tabler/icons-react";
import { useState } from "react";

type Props = { label: string; value: string | undefined; onSearch: (text: string) => void } & Omit<
  TextInputProps,
  "value" | "label"
>;

/** Reports its text after a pause in typing, and follows `value` when that is changed from outside. */
export function SearchInput({ label, value = "", onSearch, ...rest }: Props) {
  const [typed, setTyped] = useState<string>();
  const report = useDebouncedCallback((text: string) => {
    onSearch(text);
    setTyped(undefined);
  }, 200);
  return (
    <TextInput
      type="search"
      aria-label={label}
      placeholder={label}
      leftSection={<IconSearch size={15} />}
      value={typed ?? value}
      onChange={(event) => {
        setTyped(event.target.value);
        report(event.target.value);
      }}
      {...rest}
    />
  );
}
