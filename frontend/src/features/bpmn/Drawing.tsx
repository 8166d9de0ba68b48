import { Box, Center } from "@mantine/core";
import type ElementRegistry from "diagram-js/lib/core/ElementRegistry";
import { useEffect, useEffectEvent, useRef } from "react";

import { Failure, Loading } from "../../ui";
import { type Drawer, fit, mark, useCanvas } from "./canvas";

export type DiagramProps = {
  xml: string;
  markers?: Record<string, string[]>;
  badges?: Record<string, string>;
  /** From 0 to 1. */
  heat?: Record<string, number>;
  selected?: string | null;
  onSelect?: (id: string) => void;
};

/** A process or a case with marks on it, fitted to the space that it is given. */
export function Drawing({ xml, markers, badges, heat, selected, onSelect, ...drawer }: DiagramProps & Drawer) {
  const host = useRef<HTMLDivElement>(null);
  const { viewer, error } = useCanvas(host, xml, drawer);
  const select = useEffectEvent((id: string) => onSelect?.(id));

  useEffect(() => {
    if (!viewer) return;
    viewer.on(
      "element.click",
      ({ element }: { element: { parent?: object; businessObject: { id: string } } }) =>
        void (element.parent && select(element.businessObject.id)),
    );
    const resizing = new ResizeObserver(() => fit(viewer));
    resizing.observe(host.current!);
    return () => resizing.disconnect();
  }, [viewer]);

  useEffect(() => {
    if (!viewer) return;
    const classes = { ...markers };
    const registry = viewer.get<ElementRegistry>("elementRegistry");
    for (const [id, share] of Object.entries(heat ?? {})) {
      classes[id] = [...(classes[id] ?? []), "heat"];
      if (registry.get(id)) registry.getGraphics(id).style.setProperty("--strength", `${Math.round(8 + share * 62)}%`);
    }
    if (selected) classes[selected] = [...(classes[selected] ?? []), "selected"];
    return mark(viewer, classes, Object.fromEntries(Object.entries(badges ?? {}).map(([id, text]) => [id, { text }])));
  }, [viewer, markers, badges, heat, selected]);

  return (
    <Box pos="relative" h="100%" miw={0}>
      {error && <Failure error={error} />}
      <div ref={host} className="kirto-bpmn" hidden={!!error} />
      {!viewer && !error && (
        <Center pos="absolute" inset={0}>
          <Loading />
        </Center>
      )}
    </Box>
  );
}
