/** What the editors and read-only diagrams of BPMN and CMMN share: their look, loading a file, and marks on elements. */
import "bpmn-js/dist/assets/diagram-js.css";
import "bpmn-js/dist/assets/bpmn-js.css";
import "./canvas.css";

import type BaseViewer from "bpmn-js/lib/BaseViewer";
import type Canvas from "diagram-js/lib/core/Canvas";
import type ElementRegistry from "diagram-js/lib/core/ElementRegistry";
import type Overlays from "diagram-js/lib/features/overlays/Overlays";
import type Selection from "diagram-js/lib/features/selection/Selection";
import { type RefObject, useEffect, useEffectEvent, useState } from "react";

const MARGIN = 36;
const READABLE = 0.8;

/** Centre the drawing, leaving `left` pixels clear. A small one is not enlarged. */
export function fit(viewer: BaseViewer, left = 0): void {
  const canvas = viewer.get<Canvas>("canvas");
  canvas.resized();
  const { inner, outer } = canvas.viewbox();
  const margin = Math.min(MARGIN, outer.width / 24);
  const room = { width: outer.width - left - 2 * margin, height: outer.height - 2 * margin };
  if (room.width <= 0 || room.height <= 0) return;
  const scale = Math.min(1.1, room.width / inner.width, room.height / inner.height);
  const [width, height] = [outer.width / scale, outer.height / scale];
  canvas.viewbox({
    x: inner.x + inner.width / 2 - (width + left / scale) / 2,
    y: inner.y + inner.height / 2 - height / 2,
    width,
    height,
  });
}

/** A window that shrinks may leave the drawing outside it. */
function keepInSight(viewer: BaseViewer, left: number): void {
  const canvas = viewer.get<Canvas>("canvas");
  canvas.resized();
  const { x, y, width, height, inner } = canvas.viewbox();
  if (inner.width && (inner.x + MARGIN > x + width || inner.y + MARGIN > y + height)) fit(viewer, left);
}

export type Drawer = {
  create: (host: HTMLElement) => BaseViewer;
  /** Mends a file before it is loaded. */
  prepare?: (xml: string) => Promise<string>;
};

/** A viewer or modeler in `host`, once it shows `xml`. */
export function useCanvas(host: RefObject<HTMLElement | null>, xml: string, { create, prepare }: Drawer, left = 0) {
  const [shown, setShown] = useState<{ viewer?: BaseViewer; error?: Error; warnings?: string[] }>({});
  const make = useEffectEvent(create);
  useEffect(() => {
    const viewer = make(host.current!);
    let current = true;
    const resizing = new ResizeObserver(() => keepInSight(viewer, left));
    Promise.resolve(prepare?.(xml) ?? xml)
      .then(async (prepared) => {
        if (!current) return;
        const { warnings } = await viewer.importXML(prepared);
        fit(viewer, left);
        if (!current) return;
        resizing.observe(host.current!);
        setShown({ viewer, warnings: (warnings as unknown as Error[]).map((each) => each.message) });
      })
      .catch((error: Error) => current && setShown({ error }));
    return () => {
      current = false;
      resizing.disconnect();
      setShown({});
      viewer.destroy();
    };
  }, [host, xml, prepare, left]);
  return shown;
}

/** These elements, with the connections of a case that join two of them. Those have no ids in the model. */
export function along(viewer: BaseViewer, path: string[]): string[] {
  const ids = new Set(path);
  const between = viewer
    .get<ElementRegistry>("elementRegistry")
    .filter(({ type, source, target }) => type === "cmmndi:CMMNEdge" && ids.has(source?.id) && ids.has(target?.id));
  return [...path, ...between.map(({ id }) => id)];
}

export type Badge = { text: string; kind?: string; title?: string };

/** Put classes and badges on the elements that exist. Gives the function that takes them off again. */
export function mark(viewer: BaseViewer, markers: Record<string, string[]>, badges: Record<string, Badge>): () => void {
  const [registry, overlays] = [viewer.get<ElementRegistry>("elementRegistry"), viewer.get<Overlays>("overlays")];
  const undo: (() => void)[] = [];
  for (const [id, names] of Object.entries(markers)) {
    const classes = names.map((name) => `mark-${name}`);
    const drawn = registry.get(id) && registry.getGraphics(id);
    drawn?.classList.add(...classes);
    undo.push(() => drawn?.classList.remove(...classes));
  }
  for (const [id, { text, kind = "count", title = "" }] of Object.entries(badges)) {
    const element = registry.get(id);
    if (!element?.parent) continue;
    const html = Object.assign(document.createElement("div"), {
      className: `kirto-badge kirto-badge-${kind}`,
      textContent: text,
      title,
    });
    const overlay = overlays.add(id, {
      position: element.waypoints ? { top: -10, left: 6 } : { top: -10, right: 14 },
      html,
    });
    undo.push(() => overlays.remove(overlay));
  }
  return () => undo.forEach((each) => each());
}

/** Shows other content in the same place, with these elements selected, or else the same ones as before. */
export async function reload(viewer: BaseViewer, xml: string, { prepare }: Drawer, select?: string[]): Promise<void> {
  const prepared = (await prepare?.(xml)) ?? xml;
  const [canvas, selection] = [viewer.get<Canvas>("canvas"), viewer.get<Selection>("selection")];
  const [root, { x, y, width, height }] = [canvas.getRootElement().id, canvas.viewbox()];
  const ids = select ?? selection.get().map((each) => each.id);
  await viewer.importXML(prepared);
  // Only bpmn-js has several roots, one for each collapsed sub-process.
  const opened = canvas.findRoot?.(root);
  if (opened) canvas.setRootElement(opened);
  canvas.viewbox({ x, y, width, height });
  selection.select(ids.flatMap((id) => viewer.get<ElementRegistry>("elementRegistry").get(id) ?? []));
}

/** Where the whole drawing would be too small to read, shows its left end at a size that is not. */
export function enlarge(viewer: BaseViewer): void {
  const canvas = viewer.get<Canvas>("canvas");
  const { inner, outer, scale } = canvas.viewbox();
  if (scale >= READABLE) return;
  const [width, height] = [outer.width / READABLE, outer.height / READABLE];
  canvas.viewbox({ x: inner.x - MARGIN, y: inner.y + Math.min(-MARGIN, (inner.height - height) / 2), width, height });
}
