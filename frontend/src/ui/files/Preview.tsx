import { ActionIcon } from "@mantine/core";
import { useElementSize } from "@mantine/hooks";
import { IconFileOff, IconZoomIn, IconZoomOut } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { lazy, Suspense, use, useCallback, useState } from "react";

import type { FileValue } from "../../api/files";
import { fileName } from "../format";
import { Empty, Loading } from "../states";
import { CaseFiles, isPdf, useReader, whyUnread } from "./access";
import classes from "./files.module.css";
import type { Passage } from "./passages";

const Pdf = lazy(() => import("./Pdf"));

const ZOOMS = [1, 1.5, 2, 3];
/** In pixels. On a page narrower than the first, a passage is shown as on one of the second. */
const [TOO_NARROW, LEGIBLE] = [440, 620];

/** A PDF or a picture, which fills its parent. */
export function Preview({ file, passage }: { file: FileValue; passage?: Passage }) {
  const read = useReader(file);
  const content = useQuery({
    queryKey: ["files", use(CaseFiles).id, file.sha256],
    queryFn: ({ signal }) => read!(signal),
    gcTime: 0,
    refetchOnWindowFocus: false,
    // It is read again only to learn whether it is still there.
    structuralSharing: (before, now) => before ?? now,
  });
  const { ref, width: room } = useElementSize();
  const [zoom, setZoom] = useState(0);
  const [failure, setFailure] = useState<string>();
  const width = Math.floor((passage && room < TOO_NARROW ? LEGIBLE : room) * ZOOMS[zoom]!);
  const problem = failure ?? (!content.data && content.error && whyUnread(content.error));
  if (problem)
    return (
      <Empty icon={IconFileOff} title="This file cannot be shown">
        {problem}
      </Empty>
    );
  return (
    <div className={classes.preview}>
      <div className={classes.sheets} tabIndex={0} role="document" aria-label={fileName(file)}>
        <div ref={ref} />
        <Suspense fallback={<Loading />}>
          {!content.data || !room ? (
            <Loading />
          ) : isPdf(file) ? (
            <Pdf content={content.data} width={width} passage={passage} onFailure={setFailure} />
          ) : (
            <Picture content={content.data} file={file} width={room * ZOOMS[zoom]!} onFailure={setFailure} />
          )}
        </Suspense>
      </div>
      <ActionIcon.Group className={classes.zoom}>
        <ActionIcon variant="default" aria-label="Zoom out" disabled={!zoom} onClick={() => setZoom(zoom - 1)}>
          <IconZoomOut size={16} aria-hidden />
        </ActionIcon>
        <ActionIcon
          variant="default"
          aria-label="Zoom in"
          disabled={zoom === ZOOMS.length - 1}
          onClick={() => setZoom(zoom + 1)}
        >
          <IconZoomIn size={16} aria-hidden />
        </ActionIcon>
      </ActionIcon.Group>
    </div>
  );
}

type PictureProps = { content: Blob; file: FileValue; width: number; onFailure: (why: string) => void };

function Picture({ content, file, width, onFailure }: PictureProps) {
  const show = useCallback(
    (image: HTMLImageElement) => {
      // With a picture's type, the address is a picture even in a tab of its own, whatever the bytes are.
      const address = (image.src = URL.createObjectURL(new Blob([content], { type: file.type })));
      return () => URL.revokeObjectURL(address);
    },
    [content, file.type],
  );
  return (
    <img
      ref={show}
      alt={fileName(file)}
      width={width}
      className={classes.sheet}
      onError={() => onFailure("The picture is damaged. You can still download it.")}
    />
  );
}
