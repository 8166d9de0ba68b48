import { ActionIcon, Button, FileButton, Group, Progress, Stack, Text } from "@mantine/core";
import { Dropzone } from "@mantine/dropzone";
import { useMediaQuery } from "@mantine/hooks";
import { IconCamera, IconUpload, IconX } from "@tabler/icons-react";
import { use, useEffect, useRef } from "react";

import { type FileValue, isFile, wasUploadedHere } from "../../api/files";
import { toJson } from "../../api/json";
import { fileName } from "../format";
import { CaseFiles } from "./access";
import { FileCard } from "./FileCard";
import classes from "./files.module.css";
import { chosenFiles, type FileType, fileTypeOf } from "./rows";
import { useUploads } from "./useUploads";

type Props = {
  /** A file or a list of them. */
  value: unknown;
  onChange: (value: FileValue | FileValue[] | null) => void;
  multiple?: boolean;
  /** As in HTML, such as ".pdf,image/*". The server judges it, by the content. */
  accept?: string;
  readOnly?: boolean;
  /** The input has either the id that a label points to, or a label of its own. */
  id?: string;
  label?: string;
};

const without = (files: FileValue[], others: FileValue[]) =>
  files.filter((file) => !others.some(({ name, sha256 }) => name === file.name && sha256 === file.sha256));

/** Takes files that are chosen, dropped or photographed, and uploads them at once. */
export function FilePicker({ value, onChange, multiple = false, accept, readOnly, id, label }: Props) {
  const files = [value].flat().filter(isFile);
  const caseFiles = use(CaseFiles);
  const handheld = useMediaQuery("(pointer: coarse)");
  const open = useRef<() => void>(null);
  const resetCamera = useRef<() => void>(null);
  // The next upload can end before a form has given the last one back as `value`.
  const unseen = useRef<FileValue[]>([]);
  useEffect(() => void (unseen.current = without(unseen.current, files)));
  const uploads = useUploads(accept, (file) => {
    if (!multiple) return onChange(file);
    unseen.current = [...without(unseen.current, [file]), file];
    onChange([...without(files, unseen.current), ...unseen.current]);
  });

  function take(chosen: File[]) {
    resetCamera.current?.();
    if (!multiple && chosen.length > 1) return uploads.refuse(`This takes one file, and not ${chosen.length}.`);
    if (!multiple) uploads.sending.forEach(uploads.cancel);
    uploads.add(chosen);
  }

  return (
    <Stack gap={6} className={classes.picker}>
      {files.map((file, index) => (
        <CaseFiles key={`${index} ${file.sha256}`} value={wasUploadedHere(file) ? {} : caseFiles}>
          <FileCard file={file}>
            {!readOnly && (
              <Remove
                label={`Remove ${fileName(file)}`}
                onClick={() => onChange(multiple ? files.toSpliced(index, 1) : null)}
              />
            )}
          </FileCard>
        </CaseFiles>
      ))}
      {uploads.sending.map((each) => (
        <div key={each.id} className={classes.card}>
          <div className={classes.about}>
            <bdi className={classes.name}>{fileName(each.file)}</bdi>
            <Progress value={100 * each.share} size="sm" my={6} aria-label={`Uploading ${fileName(each.file)}`} />
          </div>
          <Remove label={`Stop uploading ${fileName(each.file)}`} onClick={() => uploads.cancel(each)} />
        </div>
      ))}
      {readOnly ? (
        !files.length && (
          <Text size="sm" c="dimmed">
            No file
          </Text>
        )
      ) : (
        <Dropzone
          openRef={open}
          onDrop={take}
          activateOnClick={false}
          activateOnKeyboard={false}
          enablePointerEvents
          useFsAccessApi={false}
          inputProps={{ id, accept, multiple, "aria-label": label }}
          className={classes.drop}
        >
          <Group gap="xs">
            <Button
              variant="default"
              size="xs"
              leftSection={<IconUpload size={14} aria-hidden />}
              onClick={() => open.current?.()}
            >
              {multiple ? "Add files" : files.length ? "Replace the file" : "Choose a file"}
            </Button>
            {handheld && (!accept || /image\/(\*|jpeg)|\.jpe?g/i.test(accept)) && (
              <FileButton
                resetRef={resetCamera}
                accept="image/*"
                capture="environment"
                onChange={(photo) => photo && take([photo])}
              >
                {(props) => (
                  <Button {...props} variant="default" size="xs" leftSection={<IconCamera size={14} aria-hidden />}>
                    Take a photo
                  </Button>
                )}
              </FileButton>
            )}
            <Text size="xs" c="dimmed" hidden={handheld}>
              or drop {multiple ? "them" : "it"} here
            </Text>
          </Group>
        </Dropzone>
      )}
      {uploads.refusals.map((why, index) => (
        <Text key={index} size="xs" c="var(--mantine-color-error)" role="alert">
          {why}
        </Text>
      ))}
    </Stack>
  );
}

function Remove({ label, onClick }: { label: string; onClick: () => void }) {
  return (
    <ActionIcon variant="subtle" color="gray" aria-label={label} onClick={onClick}>
      <IconX size={16} aria-hidden />
    </ActionIcon>
  );
}

type RowProps = { type: FileType; text: string; label: string; onChange: (text: string) => void };

/** It takes a line of its own, under the rest of a row that wraps. */
export function RowFiles({ type, text, label, onChange }: RowProps) {
  return (
    <div className={classes.underRow}>
      <FilePicker
        label={label}
        multiple={type === "Files"}
        value={chosenFiles(type, text)}
        onChange={(value) => onChange(fileTypeOf(value) ? toJson(value) : "")}
      />
    </div>
  );
}
