import { iconsModule } from "./icons";
import { kirto } from "./moddle";

export function optionsFor(container: HTMLElement, ...modules: object[]) {
  return {
    container,
    additionalModules: [iconsModule, ...modules] as never[],
    moddleExtensions: { kirto },
    bpmnRenderer: {
      defaultFillColor: "var(--diagram-fill)",
      defaultStrokeColor: "var(--diagram-ink)",
      defaultLabelColor: "var(--mantine-color-text)",
    },
  };
}
