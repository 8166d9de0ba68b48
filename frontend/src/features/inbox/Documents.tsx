/** A task's documents beside its work. Selecting a field turns to the place that its value came from. */
import { ActionIcon, Card, NativeSelect } from "@mantine/core";
import { IconChevronDown, IconChevronUp } from "@tabler/icons-react";
import { type ReactNode, useMemo, useState } from "react";

import { filesIn, type FileValue } from "../../api/files";
import type { TaskDetail } from "../../api/types";
import { FileCard, fileName, hasPreview, Preview } from "../../ui";
import { FieldNotes, type Path } from "../forms";
import { type Citation, citationOf } from "./citations";
import classes from "./Documents.module.css";
import { SourceNote, Sources } from "./Sources";

/** The cited ones come first. */
function documentsOf(task: TaskDetail): FileValue[] {
  const cited = task.citations.map(({ file }) => file);
  return filesIn([cited, task.approves?.values, task.details, task.variables, task.answer]).filter(hasPreview);
}

type Props = { task: TaskDetail; children: (parts: { viewer: ReactNode; sources: ReactNode }) => ReactNode };

export function Documents({ task, children }: Props) {
  const citations = task.citations as Citation[];
  const documents = documentsOf(task);
  const [selected, setSelected] = useState<Citation>();
  const [chosen, setChosen] = useState<string>();

  function select(citation?: Citation) {
    // A copy, so that the same field brings its place back after the reader has scrolled away.
    setSelected(citation && { ...citation });
    if (citation?.file) setChosen(citation.file.sha256);
  }
  function note(path: Path, value: unknown) {
    const citation = citationOf(citations, path, value);
    if (!citation) return null;
    const current = citation.field === selected?.field;
    return (
      <SourceNote
        key={path.join(".")}
        citation={citation}
        value={value}
        selected={current}
        onSelect={() => select(citation)}
      />
    );
  }
  const notes = {
    onSelect: (path: Path, value: unknown) => select(citationOf(citations, path, value)),
    noteOn: (path: Path, value: unknown) =>
      // A field with several choices has a citation for each.
      Array.isArray(value) ? value.map((item, at) => note([...path, at], item)) : note(path, value),
  };
  const file = documents.find(({ sha256 }) => sha256 === chosen) ?? documents[0];
  // With a form, a task has the citations of its fields alone. Buttons may stand in for the field `approved`.
  const showsForm = task.status === "open" && task.form;
  const apart = citations.filter(({ field }) => !showsForm || (field === "approved" && task.verdicts.length > 0));
  return (
    <FieldNotes value={citations.length ? notes : undefined}>
      {children({
        viewer: file && (
          <Viewer
            file={file}
            documents={documents}
            citation={selected?.file?.sha256 === file.sha256 ? selected : undefined}
            onChoose={setChosen}
          />
        ),
        sources: <Sources citations={apart} selected={selected} onSelect={select} />,
      })}
    </FieldNotes>
  );
}

type ViewerProps = { file: FileValue; documents: FileValue[]; citation?: Citation; onChoose: (sha256: string) => void };

function Viewer({ file, documents, citation, onChoose }: ViewerProps) {
  const [folded, setFolded] = useState(false);
  const passage = useMemo(
    () =>
      citation?.page
        ? { page: citation.page, words: citation.verdict === "found" ? citation.words : undefined }
        : undefined,
    [citation],
  );
  const Fold = folded ? IconChevronDown : IconChevronUp;
  return (
    <Card
      component="section"
      aria-label="Document"
      padding={0}
      className={classes.viewer}
      data-folded={folded || undefined}
    >
      <FileCard key={file.sha256} file={file} bare>
        {documents.length > 1 && (
          <NativeSelect
            size="xs"
            w={128}
            styles={{ input: { textOverflow: "ellipsis" } }}
            aria-label="Document to show"
            data={documents.map((each, index) => ({
              value: each.sha256,
              label: `${index + 1} of ${documents.length} · ${fileName(each)}`,
            }))}
            value={file.sha256}
            onChange={(event) => onChoose(event.target.value)}
          />
        )}
        <ActionIcon
          variant="subtle"
          color="gray"
          className={classes.fold}
          aria-label={folded ? "Show the document" : "Hide the document"}
          onClick={() => setFolded(!folded)}
        >
          <Fold size={16} aria-hidden />
        </ActionIcon>
      </FileCard>
      <div className={classes.pages}>
        <Preview key={file.sha256} file={file} passage={passage} />
      </div>
    </Card>
  );
}
