/** A PDF's pages, drawn by pdf.js as they come into view. Its scripts, links and form fields do nothing. */
import { getDocument, GlobalWorkerOptions, type PDFDocumentProxy, version } from "pdfjs-dist/legacy/build/pdf.mjs";
import worker from "pdfjs-dist/legacy/build/pdf.worker.min.mjs?url";
import { useEffect, useState } from "react";

import { Loading } from "../states";
import type { Passage } from "./passages";
import { PdfPage } from "./PdfPage";

GlobalWorkerOptions.workerSrc = worker;

/** vite.config.ts copies these into the bundle. */
const DATA = import.meta.env.DEV ? "/node_modules/pdfjs-dist/" : `${import.meta.env.BASE_URL}assets/pdfjs-${version}/`;
const SETTINGS = {
  cMapUrl: `${DATA}cmaps/`,
  standardFontDataUrl: `${DATA}standard_fonts/`,
  // The content security policy allows no WebAssembly, so scans are decoded by the scripts in this folder.
  wasmUrl: `${DATA}wasm/`,
  useWasm: false,
  useSystemFonts: false,
};
/** A file can claim any number of pages. */
const PAGES_SHOWN = 2000;

type Props = { content: Blob; width: number; passage?: Passage; onFailure: (why: string) => void };

export default function Pdf({ content, width, passage, onFailure }: Props) {
  const [opened, setOpened] = useState<{ pdf: PDFDocumentProxy; shape: number }>();
  useEffect(() => {
    let closed = false;
    const loading = content.arrayBuffer().then((data) => getDocument({ data, ...SETTINGS }));
    async function open() {
      const pdf = await (await loading).promise;
      const first = (await pdf.getPage(1)).getViewport({ scale: 1 });
      setOpened({ pdf, shape: first.width / first.height });
    }
    open().catch((error: Error) => {
      const why = error.name === "PasswordException" ? "It is protected by a password." : "It is not a readable PDF.";
      if (!closed) onFailure(`${why} You can still download it.`);
    });
    return () => {
      closed = true;
      void loading.then((task) => task.destroy());
    };
  }, [content, onFailure]);
  if (!opened) return <Loading />;
  const pages = opened.pdf.numPages;
  return (
    <>
      {Array.from({ length: Math.min(pages, PAGES_SHOWN) }, (_, index) => (
        <PdfPage
          key={index}
          {...opened}
          number={index + 1}
          width={width}
          passage={passage?.page === index + 1 ? passage : undefined}
        />
      ))}
      {pages > PAGES_SHOWN && <p>Download the file to read its other pages.</p>}
    </>
  );
}
