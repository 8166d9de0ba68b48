import { type PDFDocumentProxy, type RenderTask, TextLayer } from "pdfjs-dist/legacy/build/pdf.mjs";
import { useEffect, useMemo, useRef, useState } from "react";

import classes from "./files.module.css";
import { locate, type Passage } from "./passages";

/** Phones refuse a larger canvas. */
const MOST_PIXELS = 2 ** 24;

type Props = {
  pdf: PDFDocumentProxy;
  number: number;
  width: number;
  /** Width over height, until the page itself has been read. */
  shape: number;
  passage?: Passage;
};

/** Where the words are, in percent of the page. */
function boxesOf(words: string, text: TextLayer, page: HTMLElement) {
  const whole = page.getBoundingClientRect();
  return locate(words, text.textContentItemsStr).map(({ run, from, to }) => {
    const [range, letters] = [new Range(), text.textDivs[run]!.firstChild!];
    range.setStart(letters, from);
    range.setEnd(letters, to);
    const { left, top, width, height } = range.getBoundingClientRect();
    const [across, down] = [
      (x: number) => `${(100 * x) / whole.width}%`,
      (y: number) => `${(100 * y) / whole.height}%`,
    ];
    return { left: across(left - whole.left), top: down(top - whole.top), width: across(width), height: down(height) };
  });
}

/** Scrolls the pages alone, so that the form beside them stays where it is. */
function bringIntoView(page: HTMLElement): void {
  const sheets = page.parentElement!;
  const mark = page.querySelector("mark");
  const [view, box] = [sheets.getBoundingClientRect(), (mark ?? page).getBoundingClientRect()];
  const across = box.left < view.left || box.right > view.right;
  const down = box.top < view.top + 16 || box.bottom > view.bottom - 48;
  sheets.scrollBy({
    left: mark && across ? box.left - view.left - Math.max(12, (view.width - box.width) / 2) : 0,
    top: down ? box.top - view.top - (mark ? view.height / 3 : 8) : 0,
  });
}

export function PdfPage({ pdf, number, width, shape, passage }: Props) {
  const sheet = useRef<HTMLDivElement>(null);
  const drawing = useRef<HTMLDivElement>(null);
  const [near, setNear] = useState(false);
  const [drawn, setDrawn] = useState<{ text: TextLayer; shape: number; page: HTMLElement }>();
  const [failed, setFailed] = useState(false);
  useEffect(() => {
    const around = { root: sheet.current!.parentElement, rootMargin: "100%" };
    const observer = new IntersectionObserver((changes) => setNear(changes.at(-1)!.isIntersecting), around);
    observer.observe(sheet.current!);
    return () => observer.disconnect();
  }, []);

  const wanted = near || !!passage;
  useEffect(() => {
    const holder = drawing.current!;
    if (!wanted) return holder.replaceChildren();
    let [stale, painting] = [false, undefined as RenderTask | undefined];
    async function draw() {
      const page = await pdf.getPage(number);
      if (stale) return;
      const viewport = page.getViewport({ scale: width / page.getViewport({ scale: 1 }).width });
      const density = Math.min(Math.max(devicePixelRatio, 2), Math.sqrt(MOST_PIXELS / (width * viewport.height)));
      const [canvas, container] = [document.createElement("canvas"), document.createElement("div")];
      Object.assign(canvas, { width: width * density, height: viewport.height * density });
      container.className = classes.words!;
      container.style.setProperty("--total-scale-factor", String(viewport.scale * viewport.userUnit));
      const text = new TextLayer({ textContentSource: page.streamTextContent(), container, viewport });
      painting = page.render({ canvas, viewport, transform: [density, 0, 0, density, 0, 0] });
      await Promise.all([painting.promise, text.render()]);
      if (stale) return;
      holder.replaceChildren(canvas, container);
      sheet.current!.style.aspectRatio = String(width / viewport.height);
      setDrawn({ text, shape: width / viewport.height, page: container });
    }
    draw().catch(() => stale || setFailed(true));
    return () => {
      stale = true;
      painting?.cancel();
    };
  }, [pdf, number, width, wanted]);

  const boxes = useMemo(
    () => (passage?.words && drawn?.page.isConnected ? boxesOf(passage.words, drawn.text, drawn.page) : []),
    [passage, drawn],
  );
  useEffect(() => {
    if (passage) bringIntoView(sheet.current!);
  }, [passage, boxes]);

  return (
    <div
      ref={sheet}
      className={classes.sheet}
      style={{ width, aspectRatio: drawn?.shape ?? shape }}
      role="group"
      aria-label={`Page ${number} of ${pdf.numPages}`}
    >
      <div ref={drawing} className={classes.drawing} />
      {failed && <p>This page cannot be drawn. Download the file to read it.</p>}
      {boxes.map((box, index) => (
        <mark key={index} style={box} />
      ))}
    </div>
  );
}
