import { ActionIcon, Alert, Button } from "@mantine/core";
import { IconFocusCentered, IconZoomIn, IconZoomOut } from "@tabler/icons-react";
import type BaseViewer from "bpmn-js/lib/BaseViewer";
import type { Element } from "bpmn-js/lib/model/Types";
import type Canvas from "diagram-js/lib/core/Canvas";
import type ElementRegistry from "diagram-js/lib/core/ElementRegistry";
import type EditorActions from "diagram-js/lib/features/editor-actions/EditorActions";
import type Selection from "diagram-js/lib/features/selection/Selection";
import type ZoomScroll from "diagram-js/lib/navigation/zoomscroll/ZoomScroll";
import { type ReactNode, useEffect, useEffectEvent, useMemo, useReducer, useRef, useState } from "react";

import { showError } from "../../api/queries";
import { Failure } from "../../ui";
import {
  copyElements,
  type EditorProps,
  type Notation,
  panByTouch,
  pasteElements,
  PHONE,
  type Problem,
  useClipboardKeys,
  useReplaced,
  useSuggestions,
} from "../editing";
import { along, type Badge, type Drawer, enlarge, fit, mark, reload, useCanvas } from "./canvas";
import classes from "./Editor.module.css";
import { ownersIn } from "./owners";
import { Known } from "./panel/suggestions";

const PALETTE_WIDTH = 90;

type Props = EditorProps &
  Drawer & {
    language: string;
    /** For a library that cannot copy and paste by itself. */
    notation?: Notation;
    panel: (viewer: BaseViewer, selected: Element, problems: Problem[]) => ReactNode;
  };

/** The BPMN and the CMMN editor: a canvas with its tools, and the properties of what is selected. */
export function Workbench(props: Props) {
  const { content, onChange, onReplace, readOnly = false, focus, language, notation, panel } = props;
  const left = readOnly ? 0 : PALETTE_WIDTH;
  const host = useRef<HTMLDivElement>(null);
  const [opened] = useState(content);
  const [lossy, setLossy] = useState(true);
  const { viewer, error, warnings } = useCanvas(host, opened, props, left);
  const [changes, redraw] = useReducer((count: number) => count + 1, 0);
  const report = useEffectEvent(onChange);

  useEffect(() => {
    viewer?.on(["selection.changed", "root.set"], redraw);
    viewer?.on("commandStack.changed", () => {
      redraw();
      void viewer.saveXML({ format: true }).then(({ xml }) => xml && report(xml));
    });
    if (!viewer) return;
    if (matchMedia(PHONE).matches) enlarge(viewer);
    return panByTouch(host.current!, (delta) => viewer.get<Canvas>("canvas").scroll(delta));
  }, [viewer]);

  const loading = useRef(Promise.resolve());
  const pasted = useRef<string[]>(undefined);
  function load(xml: string) {
    const select = pasted.current;
    pasted.current = undefined;
    loading.current = loading.current.then(() => reload(viewer!, xml, props, select)).then(redraw, showError);
  }
  useReplaced(props, load, !!viewer);

  const selection = (viewer?.get<Selection>("selection").get() ?? []) as Element[];
  const [first, second] = selection;
  const written = async () => (await viewer!.saveXML({ format: true })).xml!;
  useClipboardKeys(
    viewer && notation && !readOnly
      ? {
          async copy() {
            // The outline of a whole case cannot go inside a case, nor a criterion stand alone.
            const chosen = selection.filter((each) => each.parent?.parent && !each.host);
            copyElements(
              notation,
              await written(),
              chosen.map((each) => each.businessObject.id),
            );
          },
          remove: () => viewer.get<EditorActions>("editorActions").trigger("removeSelection", {}),
          async paste() {
            const result = pasteElements(notation, await written());
            pasted.current = result?.ids;
            if (result) onReplace?.(result.xml);
          },
        }
      : undefined,
  );
  const problems = useMemo(() => {
    const owners = viewer && ownersIn(viewer.get<ElementRegistry>("elementRegistry"));
    return props.problems?.map((each) => ({ ...each, element: owners?.get(each.element ?? "") ?? each.element }));
  }, [viewer, props.problems]);
  // The chosen problem's path stays while it is being mended. Selecting a marked step draws that step's.
  const withPath = problems?.filter((problem) => problem.path?.length) ?? [];
  const { path } =
    withPath.find(({ element, message }) => element === first?.id && message === focus?.message) ??
    withPath.find(({ element }) => element === first?.id) ??
    withPath.find(({ element }) => element === focus?.element) ??
    {};

  useEffect(() => {
    if (!viewer) return;
    const markers = Object.fromEntries(along(viewer, path ?? []).map((id) => [id, ["path"]]));
    const badges: Record<string, Badge> = {};
    for (const { element, severity, message } of problems ?? []) {
      if (!element) continue;
      const kind = badges[element]?.kind === "error" ? "error" : severity;
      badges[element] = { text: "!", kind, title: [badges[element]?.title, message].filter(Boolean).join("\n") };
      markers[element] = path?.includes(element) ? [kind, "path"] : [kind];
    }
    return mark(viewer, markers, badges);
  }, [viewer, problems, path, changes]);

  useEffect(() => {
    if (!viewer || !focus) return;
    const registry = viewer.get<ElementRegistry>("elementRegistry");
    const element = registry.get(ownersIn(registry).get(focus.element) ?? focus.element);
    if (!element?.parent) return;
    viewer.get<Canvas>("canvas").scrollToElement(element as Element);
    viewer.get<Selection>("selection").select(element);
  }, [viewer, focus]);

  const selected =
    first && !second
      ? (first.labelTarget ?? first)
      : (viewer?.get<Canvas>("canvas").getRootElement() as Element | undefined);
  const suggestions = useSuggestions(props.modelId, selected?.id, props.problems);
  // A gateway's panel also has the conditions of its flows.
  const inPanel: unknown[] = [selected, ...(selected?.outgoing ?? [])].map((each) => each?.id);
  const known = { ...suggestions, problems: problems?.filter(({ element }) => inPanel.includes(element)) ?? [] };
  const dropped = warnings?.filter((warning) => /unparsable|unresolved/.test(warning)) ?? [];
  const tools = viewer && [
    { label: "Zoom out", Icon: IconZoomOut, run: () => viewer.get<ZoomScroll>("zoomScroll").stepZoom(-1) },
    { label: "Zoom in", Icon: IconZoomIn, run: () => viewer.get<ZoomScroll>("zoomScroll").stepZoom(1) },
    { label: "Fit to the window", Icon: IconFocusCentered, run: () => fit(viewer, left) },
  ];

  return (
    <div className={classes.editor}>
      <div className={classes.stage}>
        {error && <Failure error={error} />}
        <div ref={host} className="kirto-bpmn" hidden={!!error} />
        <ActionIcon.Group className={classes.tools}>
          {tools?.map(({ label, Icon, run }) => (
            <ActionIcon key={label} variant="default" size="md" aria-label={label} title={label} onClick={run}>
              <Icon size={16} aria-hidden />
            </ActionIcon>
          ))}
        </ActionIcon.Group>
        {!readOnly && lossy && dropped.length > 0 && (
          <Alert
            className={classes.notice}
            color="yellow"
            variant="outline"
            bg="var(--surface)"
            title={`Editing will drop what is not valid ${language}`}
            withCloseButton
            closeButtonLabel="Dismiss"
            onClose={() => setLossy(false)}
          >
            {dropped[0]!.split("\n")[0]}
            {dropped.length > 1 && `, and ${dropped.length - 1} more`}. Download the file first to keep it as it is.
            <Button
              display="block"
              mt="xs"
              size="compact-xs"
              variant="default"
              onClick={() =>
                void written()
                  .then(onReplace)
                  .then(() => setLossy(false))
              }
            >
              Drop it now
            </Button>
          </Alert>
        )}
      </div>
      <aside className={classes.panel} aria-label="Properties" tabIndex={0}>
        {viewer && selected && (
          <fieldset className={classes.fields} disabled={readOnly}>
            <Known value={known}>
              {panel(viewer, selected, problems?.filter(({ element }) => element === selected.id) ?? [])}
            </Known>
          </fieldset>
        )}
      </aside>
    </div>
  );
}
