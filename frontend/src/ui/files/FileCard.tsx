import { ActionIcon, Anchor, Modal, Text } from "@mantine/core";
import { IconDownload, IconFile, IconFileTypePdf, IconPhoto } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";

import type { FileValue } from "../../api/files";
import { download } from "../download";
import { fileName, fileSize } from "../format";
import { hasPreview, isPdf, isPicture, useReader, whyUnread } from "./access";
import classes from "./files.module.css";
import { Preview } from "./Preview";

type Props = {
  file: FileValue;
  /** Also shows the type and the hash, which tell two files of one name apart. */
  exact?: boolean;
  /** Without its frame, as the heading of a preview. */
  bare?: boolean;
  /** Further buttons. */
  children?: ReactNode;
};

/** A file's name and size. Its name opens a preview, where it has one. */
export function FileCard({ file, exact, bare, children }: Props) {
  const read = useReader(file);
  const [opened, setOpened] = useState(false);
  const saving = useMutation({ mutationFn: async () => download(file.name, await read!()) });
  const Icon = isPdf(file) ? IconFileTypePdf : isPicture(file) ? IconPhoto : IconFile;
  const name = fileName(file);
  return (
    <div className={classes.card} data-bare={bare || undefined} role="group" aria-label={name}>
      <Icon size={22} stroke={1.5} className={classes.icon} aria-hidden />
      <div className={classes.about}>
        {read && hasPreview(file) ? (
          <Anchor component="button" type="button" className={classes.name} onClick={() => setOpened(true)}>
            <bdi>{name}</bdi>
          </Anchor>
        ) : (
          <bdi className={classes.name}>{name}</bdi>
        )}
        <Text size="xs" c="dimmed" title={`SHA-256: ${file.sha256}`}>
          {fileSize(file.size)}
          {exact && ` · ${file.type} · ${file.sha256.slice(0, 16)}…`}
        </Text>
        {saving.error && (
          <Text size="xs" c="var(--mantine-color-error)" role="alert">
            {whyUnread(saving.error)}
          </Text>
        )}
      </div>
      {read && (
        <ActionIcon
          variant="subtle"
          color="gray"
          aria-label={`Download ${name}`}
          loading={saving.isPending}
          onClick={() => saving.mutate()}
        >
          <IconDownload size={16} aria-hidden />
        </ActionIcon>
      )}
      {children}
      {opened && (
        <Modal opened onClose={() => setOpened(false)} title={<bdi className={classes.name}>{name}</bdi>} size={980}>
          <div className={classes.enlarged}>
            <Preview file={file} />
          </div>
        </Modal>
      )}
    </div>
  );
}
