import "dmn-js/dist/assets/diagram-js.css";
import "dmn-js/dist/assets/dmn-js-shared.css";
import "dmn-js/dist/assets/dmn-js-drd.css";
import "dmn-js/dist/assets/dmn-js-decision-table.css";
import "dmn-js/dist/assets/dmn-js-decision-table-controls.css";
import "dmn-js/dist/assets/dmn-js-literal-expression.css";
import "dmn-js/dist/assets/dmn-js-boxed-expression.css";
import "dmn-js/dist/assets/dmn-js-boxed-expression-controls.css";
import "dmn-js/dist/assets/dmn-font/css/dmn.css";

import Modeler, { type View } from "dmn-js/lib/Modeler";
import Viewer from "dmn-js/lib/NavigatedViewer";
import { type RefObject, useEffect, useEffectEvent, useRef, useState } from "react";

import { copyElements, panByTouch, pasteElements, useClipboardKeys } from "../editing";
import type { Completion } from "./completion";
import { DMN } from "./notation";
import { prepare } from "./prepare";
import { watchTyping } from "./typing";

export const GRAPH = "graph";

type Options = {
  /** dmn-js starts afresh for each new object. */
  loaded: { content: string };
  readOnly: boolean;
  completion: Completion;
  /** The id of the element to open, or GRAPH. */
  wanted: string;
  onChange: (content: string) => void;
  onReplace?: (content: string) => void;
  onOpen: (id: string) => void;
  onSelect: (id: string | undefined) => void;
};
type State = { manager?: Modeler; written?: () => Promise<string>; view?: View; lossy?: boolean; error?: Error };
type Box = { x: number; y: number; width: number; height: number };
type Canvas = { resized(): void; scroll(delta: object): void; viewbox(box?: Box): { inner: Box; outer: Box } };

const ROWS = ".tjs-table-container";
const COLOURS = { defaultFillColor: "var(--surface)", defaultStrokeColor: "var(--mantine-color-text)" };
const idOf = (view: View) => (view.type === "drd" ? GRAPH : view.id);

/** Centres the graph, clear of the palette and the file's name. */
function fit(canvas: Canvas): void {
  canvas.resized();
  const { inner, outer } = canvas.viewbox();
  const margin = Math.min(180, outer.width / 5);
  const scale = Math.min(1, (outer.width - margin) / inner.width, (outer.height - margin - 20) / inner.height);
  if (!(scale > 0)) return;
  const [width, height] = [outer.width / scale, outer.height / scale];
  canvas.viewbox({ x: inner.x - (width - inner.width) / 2, y: inner.y - (height - inner.height) / 2, width, height });
}

function viewFor(manager: Modeler, wanted: string): View {
  const [graph, ...others] = manager.getViews();
  return others.find((view) => view.id === wanted) ?? graph;
}

/** dmn-js in an element. */
export function useCanvas(host: RefObject<HTMLDivElement | null>, options: Options): State {
  const { loaded, readOnly, wanted } = options;
  const [state, setState] = useState<State>({});
  // An undo starts dmn-js afresh, and a long table should stay where it was.
  const scrolled = useRef<ScrollToOptions>({});
  const latest = useEffectEvent(() => options);

  useEffect(() => {
    let manager: Modeler | undefined;
    let stopped = false;
    const element = host.current!;
    const listening = new AbortController();
    const typing = { additionalModules: [watchTyping(element, listening.signal), latest().completion.module] };

    async function start() {
      const { xml, restore } = prepare(loaded.content);
      const settings = {
        container: element,
        drd: { drdRenderer: COLOURS },
        decisionTable: typing,
        literalExpression: typing,
        boxedExpression: typing,
      };
      let made = (manager = new (readOnly ? Viewer : Modeler)(settings));
      const { warnings } = await made.importXML(xml, { open: false });
      // Saving would drop what dmn-js could not read, so such a file is only shown.
      const lossy = !readOnly && warnings.some(({ message }) => message.includes("unparsable content"));
      if (lossy && !stopped) {
        made.destroy();
        await (made = manager = new Viewer(settings)).importXML(xml, { open: false });
      }
      if (stopped) return;
      const written = async () => restore((await made.saveXML({ format: true })).xml);
      const report = async () => latest().onChange(await written());
      made.on("viewer.created", ({ type, viewer }) => {
        viewer.on("commandStack.changed", ({ trigger }: { trigger?: string }) => {
          if (trigger !== "clear" && !stopped) void report();
        });
        if (type !== "drd") return;
        viewer.on("selection.changed", ({ newSelection }: { newSelection: { id: string }[] }) =>
          latest().onSelect(newSelection[0]?.id),
        );
      });
      let shown: string | undefined;
      made.on("views.changed", ({ activeView }) => {
        if (!activeView || stopped) return;
        setState({ manager: made, written, view: activeView, lossy });
        // A table that is only read has no cell to focus, and the keyboard must still scroll it.
        if (readOnly || lossy) element.querySelector(ROWS)?.setAttribute("tabindex", "0");
        if (idOf(activeView) === shown) return;
        if (shown !== undefined) latest().onOpen(idOf(activeView));
        shown = idOf(activeView);
        if (activeView.type === "drd") fit(made.getActiveViewer()!.get<Canvas>("canvas"));
      });
      await made.open(viewFor(made, latest().wanted));
      element.querySelector(ROWS)?.scrollTo(scrolled.current);
    }

    start().catch((error: Error) => stopped || setState({ error }));
    return () => {
      stopped = true;
      listening.abort();
      const rows = element.querySelector(ROWS);
      if (rows) scrolled.current = { top: rows.scrollTop, left: rows.scrollLeft };
      manager?.destroy();
      setState({});
    };
  }, [host, loaded, readOnly]);

  const { manager, written, view, lossy } = state;
  const graph = view?.type === "drd" ? manager?.getActiveViewer() : undefined;
  useEffect(
    () => graph && panByTouch(host.current!, (delta) => graph.get<Canvas>("canvas").scroll(delta)),
    [host, graph],
  );
  // A table copies its own rows and columns.
  useClipboardKeys(
    graph && written && wanted === GRAPH && !readOnly && !lossy
      ? {
          async copy() {
            const chosen = graph.get<{ get(): { id: string; waypoints?: object }[] }>("selection").get();
            copyElements(
              DMN,
              await written(),
              chosen.flatMap((each) => (each.waypoints ? [] : each.id)),
            );
          },
          remove: () => graph.get<{ trigger(action: string): void }>("editorActions").trigger("removeSelection"),
          async paste() {
            const result = pasteElements(DMN, await written());
            if (result) options.onReplace?.(result.xml);
          },
        }
      : undefined,
  );

  useEffect(() => {
    if (!manager) return;
    const view = viewFor(manager, wanted);
    if (view.id !== manager.getActiveView()?.id) void manager.open(view);
  }, [manager, wanted]);

  return state;
}
