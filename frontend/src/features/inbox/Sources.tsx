/** Where an agent says that it found a value, and whether Kirto found those words there. */
import { Stack, Text, UnstyledButton } from "@mantine/core";
import { IconAlertTriangle, IconEye, IconPencil, IconQuote } from "@tabler/icons-react";

import { isObject, toJson } from "../../api/json";
import { humanize, Section, Value } from "../../ui";
import { type Citation, isUnchanged } from "./citations";
import classes from "./Documents.module.css";

const VERDICTS: Record<string, { Icon: typeof IconQuote; says: string; doubt?: true }> = {
  found: { Icon: IconQuote, says: "" },
  not_found: { Icon: IconAlertTriangle, says: "These words are not in the file", doubt: true },
  uncited: { Icon: IconAlertTriangle, says: "The agent gave no source", doubt: true },
  unchecked: { Icon: IconEye, says: "Read from a picture, so check it by eye", doubt: true },
};

type NoteProps = { citation: Citation; value: unknown; selected: boolean; onSelect: () => void };

export function SourceNote({ citation, value, selected, onSelect }: NoteProps) {
  const { Icon, says, doubt } = VERDICTS[citation.verdict]!;
  const { page, words, value: read } = citation;
  const changed = !isUnchanged(citation, value);
  const place = page && citation.verdict !== "not_found" ? `Page ${page}` : "";
  const source = [says, place].filter(Boolean).join(". ") || "Found in the file";
  const Mark = changed ? IconPencil : Icon;
  return (
    <UnstyledButton
      className={classes.note}
      data-doubt={(doubt && !changed) || undefined}
      aria-pressed={selected}
      onClick={onSelect}
    >
      <Mark size={14} aria-hidden />
      <span>
        {changed &&
          `Changed from ${isObject(read) || Array.isArray(read) ? toJson(read) : String(read ?? "nothing")}. `}
        {source}
        {words ? (
          <>
            : “<bdi>{words}</bdi>”
          </>
        ) : (
          "."
        )}
      </span>
    </UnstyledButton>
  );
}

type Props = { citations: Citation[]; selected?: Citation; onSelect: (citation: Citation) => void };

/** The citations that have no field to stand under. */
export function Sources({ citations, selected, onSelect }: Props) {
  if (!citations.length) return null;
  return (
    <Section title="What the agent read">
      <Stack gap="xs">
        {citations.map((citation) => (
          <div key={citation.field}>
            <Text size="xs" c="dimmed">
              {citation.path.map((part) => (typeof part === "number" ? part + 1 : humanize(String(part)))).join(" › ")}
            </Text>
            <Value value={citation.value} />
            <SourceNote
              citation={citation}
              value={citation.value}
              selected={citation.field === selected?.field}
              onSelect={() => onSelect(citation)}
            />
          </div>
        ))}
      </Stack>
    </Section>
  );
}
