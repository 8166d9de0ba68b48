import { Button, Group, Input } from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";

import type { Schemas } from "../../api/client";
import { isFileType } from "../../ui";
import { BLANK, type Part } from "./entries";
import { ValueFields } from "./VariableRows";

type Props = { reads: Schemas["ResultField"][]; parts: Part[]; onChange: (parts: Part[]) => void };

/** A field for each part of the result that the model reads, or one for all of it if the model names none. */
function partsFor(reads: Props["reads"]): Part[] {
  if (reads.length === 0) return [{ ...BLANK, kind: "JSON", path: [], sets: [] }];
  const paths = [...new Set(reads.map(({ path }) => JSON.stringify(path)))];
  return paths.map((text) => {
    const path = JSON.parse(text) as Part["path"];
    const sets = reads.filter((each) => JSON.stringify(each.path) === text).map(({ variable }) => variable);
    return { ...BLANK, kind: path.length ? "Text" : "JSON", path, sets };
  });
}

export function ResultFields({ reads, parts, onChange }: Props) {
  if (parts.length === 0) {
    return (
      <Button
        variant="subtle"
        size="compact-sm"
        w="fit-content"
        mt={-8}
        leftSection={<IconPlus size={14} />}
        onClick={() => onChange(partsFor(reads))}
      >
        Give a result
      </Button>
    );
  }
  return parts.map((part, index) => (
    <Input.Wrapper
      key={index}
      label={part.path.join(".") || "Result"}
      labelElement="div"
      description={
        part.sets.length
          ? `The model puts this in ${part.sets.join(" and ")}.`
          : "What the step would have returned. Leave it empty to give none."
      }
    >
      <Group gap={6} mt={4} align="flex-start" wrap={isFileType(part.kind) ? "wrap" : "nowrap"}>
        <ValueFields
          entry={part}
          label={part.path.join(".") || "the result"}
          onChange={(entry) => onChange(parts.with(index, { ...part, ...entry }))}
        />
      </Group>
    </Input.Wrapper>
  ));
}
