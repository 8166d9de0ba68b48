const SVG = "http://www.w3.org/2000/svg";
const LOOK = [
  "fill",
  "fill-opacity",
  "stroke",
  "stroke-width",
  "stroke-dasharray",
  "stroke-linecap",
  "stroke-linejoin",
  "font-family",
  "font-size",
];
const MARGIN = 12;

export function download(filename: string, content: string | Blob, type = "application/octet-stream"): void {
  const href = URL.createObjectURL(new Blob([content], { type }));
  Object.assign(document.createElement("a"), { href, download: filename }).click();
  URL.revokeObjectURL(href);
}

/** The diagram on screen as a file of its own. All three editors draw with diagram-js, in the page's colours. */
export function diagramAsSvg(within: HTMLElement): string | undefined {
  const viewport = within.querySelector<SVGGElement>(".djs-container > svg .viewport");
  if (!viewport) return undefined;
  const source = viewport.ownerSVGElement!;
  const copy = source.cloneNode(true) as SVGSVGElement;
  const originals = source.querySelectorAll<SVGElement>("*");
  for (const [index, element] of [...copy.querySelectorAll<SVGElement>("*")].entries()) {
    const style = getComputedStyle(originals[index]!);
    for (const property of LOOK) element.style.setProperty(property, style.getPropertyValue(property));
  }
  for (const aid of copy.querySelectorAll(".djs-hit, .djs-outline, .layer-overlays, .layer-resizers")) aid.remove();
  copy.querySelector(".viewport")!.removeAttribute("transform");
  const { x, y, width, height } = viewport.getBBox();
  const file = document.createElementNS(SVG, "svg");
  file.setAttribute("viewBox", [x - MARGIN, y - MARGIN, width + 2 * MARGIN, height + 2 * MARGIN].join(" "));
  file.style.background = getComputedStyle(document.body).backgroundColor;
  file.append(...copy.childNodes);
  return new XMLSerializer().serializeToString(file);
}
