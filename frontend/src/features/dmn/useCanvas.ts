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
import { type RefObject, useEffect, useEffectEvent, useState } from "react";

import { prepare } from "./prepare";

export const GRAPH = "graph";

type Options = {
  /** dmn-js starts afresh for each new object. */
  loaded: { content: string };
  readOnly: boolean;
  /** The id of the element to open, or GRAPH. */
  wanted: string;
  onChange: (content: string) => void;
  onOpen: (id: string) => void;
  onSelect: (id: string | undefined) => void;
};
type State = { manager?: Modeler; view?: View; lossy?: boolean; error?: Error };
type Box = { x: number; y: number; width: number; height: number };
type Canvas = { resized(): void; viewbox(box?: Box): { inner: Box; outer: Box } };

const COLOURS = { defaultFillColor: "var(--surface)", defaultStrokeColor: "var(--mantine-color-text)" };
const idOf = (view: View) => (view.type === "drd" ? GRAPH : view.id);

/** Centres the graph, clear of the palette and the file's name. */
function fit(canvas: Canvas): void {
  canvas.resized();
  const { inner, outer } = canvas.viewbox();
  const scale = Math.min(1, (outer.width - 180) / inner.width, (outer.height - 200) / inner.height);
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
  const latest = useEffectEvent(() => options);

  useEffect(() => {
    let manager: Modeler | undefined;
    let stopped = false;

    async function start() {
      const { xml, restore } = prepare(loaded.content);
      const settings = { container: host.current, drd: { drdRenderer: COLOURS } };
      let made = (manager = new (readOnly ? Viewer : Modeler)(settings));
      const { warnings } = await made.importXML(xml, { open: false });
      // Saving would drop what dmn-js could not read, so such a file is only shown.
      const lossy = !readOnly && warnings.some(({ message }) => message.includes("unparsable content"));
      if (lossy && !stopped) {
        made.destroy();
        await (made = manager = new Viewer(settings)).importXML(xml, { open: false });
      }
      if (stopped) return;
      async function report() {
        latest().onChange(restore((await made.saveXML({ format: true })).xml));
      }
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
        setState({ manager: made, view: activeView, lossy });
        if (idOf(activeView) === shown) return;
        if (shown !== undefined) latest().onOpen(idOf(activeView));
        shown = idOf(activeView);
        if (activeView.type === "drd") fit(made.getActiveViewer()!.get<Canvas>("canvas"));
      });
      await made.open(viewFor(made, latest().wanted));
    }

    start().catch((error: Error) => stopped || setState({ error }));
    return () => {
      stopped = true;
      manager?.destroy();
      setState({});
    };
  }, [host, loaded, readOnly]);

  const { manager } = state;
  useEffect(() => {
    if (!manager) return;
    const view = viewFor(manager, wanted);
    if (view.id !== manager.getActiveView()?.id) void manager.open(view);
  }, [manager, wanted]);

  return state;
}
