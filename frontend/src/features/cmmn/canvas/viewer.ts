/** cmmn-js, given the few parts of today's bpmn-js interface that the shared editor and diagram call. */
import "cmmn-js/dist/assets/cmmn-font/css/cmmn.css";
import "./cmmn.css";

import type BaseViewer from "bpmn-js/lib/BaseViewer";
import type { Shape } from "bpmn-js/lib/model/Types";
import type Canvas from "diagram-js/lib/core/Canvas";

import { completeDiagram } from "../layout/complete";
import type { Moddle, Node } from "../model/moddle";
import { schemas } from "../model/schema";
import { iconsModule } from "./kirto";

type Done<Result> = (error: Error | undefined, result: Result) => void;
type CmmnJs = Pick<BaseViewer, "get" | "on"> & {
  importXML(xml: string, done: Done<Error[]>): void;
  saveXML(options: object, done: Done<string>): void;
};
type Parsed = { error?: Error; definitions: Node; context: { elementsById: Record<string, Node> } };

function promised<Result>(call: (done: Done<Result>) => void): Promise<Result> {
  return new Promise((resolve, reject) => call((error, result) => (error ? reject(error) : resolve(result))));
}

export function createViewer(
  Viewer: new (options: object) => CmmnJs,
  container: HTMLElement,
  ...modules: object[]
): BaseViewer {
  // Keys reach the diagram only while it has the focus, as in bpmn-js.
  const viewer = new Viewer({
    container,
    // A deferred update would still run, and fail, after the viewer is destroyed.
    canvas: { deferUpdate: false },
    keyboard: { bindTo: container },
    additionalModules: [iconsModule, ...modules],
    moddleExtensions: schemas,
  });
  const canvas = viewer.get<Canvas>("canvas");
  container.tabIndex = -1;
  container.querySelector(".cjs-container")!.classList.add("djs-parent", "kirto-cmmn");
  container.querySelector(".bjs-powered-by")!.setAttribute("aria-label", "Powered by bpmn.io");
  viewer.on(["element.mousedown", "drag.start", "directEditing.deactivate"], 2000, () => {
    if (!container.querySelector(".djs-direct-editing-parent")) container.focus({ preventScroll: true });
  });

  // A label that is being typed is kept when the focus leaves it, as in bpmn-js.
  const labels = viewer.get<{ complete(): void } | null>("directEditing", false);
  let typing = false;
  viewer.on("directEditing.activate", () => void (typing = true));
  viewer.on(
    ["directEditing.complete", "directEditing.cancel", "commandStack.changed"],
    2000,
    () => void (typing = false),
  );
  container.addEventListener("focusout", ({ target }) => {
    if (typing && (target as Element).matches(".djs-direct-editing-content")) labels?.complete();
  });

  viewer.on("import.parse.complete", ({ error, definitions, context }: Parsed) => {
    if (!error) completeDiagram(definitions, viewer.get<Moddle>("moddle"), new Set(Object.keys(context.elementsById)));
  });

  canvas.scrollToElement = (element) => {
    const { x, y, width = 0, height = 0 } = (element as Shape).waypoints?.[0] ?? element;
    const view = canvas.viewbox();
    if (x > view.x && y > view.y && x + width < view.x + view.width && y + height < view.y + view.height) return;
    canvas.viewbox({ ...view, x: x + (width - view.width) / 2, y: y + (height - view.height) / 2 });
  };

  const [load, save] = [viewer.importXML.bind(viewer), viewer.saveXML.bind(viewer)];
  return Object.assign(viewer, {
    async importXML(xml: string) {
      if (xml.includes("/CMMN/20131201/MODEL"))
        throw new Error("This is a CMMN 1.0 file. It runs, but only CMMN 1.1 can be drawn.");
      return { warnings: await promised<Error[]>((done) => load(xml, done)) };
    },
    saveXML: async (options: object) => ({ xml: await promised<string>((done) => save(options, done)) }),
  }) as unknown as BaseViewer;
}
