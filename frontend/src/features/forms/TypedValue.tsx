import { NativeSelect, TextInput } from "@mantine/core";

import { FILE_TYPES, isFileType, RowFiles } from "../../ui";
import type { Row } from "./entered";

const TYPES: Row["type"][] = ["Text", "Number", "Yes or no", "JSON", ...FILE_TYPES];

/** The type and the value of a row. */
export function TypedValue({ row, onChange }: { row: Row; onChange: (row: Row) => void }) {
  function retype(type: Row["type"]) {
    onChange({ ...row, type, text: isFileType(type) === isFileType(row.type) ? row.text : "" });
  }
  return (
    <>
      <NativeSelect
        aria-label="Type"
        data={TYPES}
        value={row.type}
        onChange={(event) => retype(event.target.value as Row["type"])}
      />
      {isFileType(row.type) ? (
        <RowFiles label="Value" type={row.type} text={row.text} onChange={(text) => onChange({ ...row, text })} />
      ) : row.type === "Yes or no" ? (
        <NativeSelect
          aria-label="Value"
          flex={1.3}
          data={["Yes", "No"]}
          value={row.text === "No" ? "No" : "Yes"}
          onChange={(event) => onChange({ ...row, text: event.target.value })}
        />
      ) : (
        <TextInput
          aria-label="Value"
          placeholder="Value"
          flex={1.3}
          value={row.text}
          onChange={(event) => onChange({ ...row, text: event.target.value })}
        />
      )}
    </>
  );
}
