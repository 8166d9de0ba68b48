/** What changed between two versions of a file: by element in XML, and by setting in JSON. */
import { isObject, parseJson, toJson } from "../../api/json";
import { humanize } from "../../ui/format";

export type Change = {
  id: string;
  name: string;
  kind: "added" | "removed" | "changed";
  settings: { name: string; before?: string; after?: string }[];
};
type Parts = Map<string, { name: string; settings: Map<string, string> }>;

const DRAWING = /^(BPMNDiagram|CMMNDI|DMNDI|incoming|outgoing)$/;
/** These have ids of their own, but people think of them as settings of what holds them. */
const SETTINGS = /EventDefinition$|Expression$|Characteristics$|Entry$|^documentation$|^time/;

/** People know a table's rule by its number, and anything else that has no name by its id. */
function labelOf(element: Element): string | number {
  if (element.localName !== "rule") return element.id;
  return [...element.parentElement!.children].filter((each) => each.localName === "rule").indexOf(element) + 1;
}

function elementParts(xml: string): Parts {
  const parts: Parts = new Map();
  function visit(element: Element, settings: Map<string, string>, path: string) {
    if (DRAWING.test(element.localName)) return;
    const name = element.getAttribute("name");
    if (element.id && !SETTINGS.test(element.localName)) {
      [settings, path] = [new Map([["type", element.localName]]), ""];
      parts.set(element.id, { name: name || `${humanize(element.localName)} ${labelOf(element)}`, settings });
    } else if (/^(extensionElements|taskDefinition|userTask|text)$/.test(element.localName)) {
      // They only hold settings, so their own names would say nothing.
    } else {
      const twins = [...(element.parentElement?.children ?? [])].filter((each) => each.localName === element.localName);
      path += `${element.localName} ${name ?? (twins.length > 1 ? twins.indexOf(element) + 1 : "")}`.trim() + " ";
      if (!element.children.length && !element.textContent && element.attributes.length < 2)
        settings.set(path.trim(), "present");
    }
    for (const { localName, prefix, value } of element.attributes) {
      if (localName !== "id" && prefix !== "xmlns" && prefix !== "xsi" && !(path && localName === "name"))
        settings.set(`${path}${localName}`, value);
    }
    if (!element.children.length && element.textContent?.trim())
      settings.set(path.trim() || "text", element.textContent.trim());
    for (const child of element.children) visit(child, settings, path);
  }
  for (const child of new DOMParser().parseFromString(xml, "text/xml").documentElement.children)
    visit(child, new Map(), "");
  return parts;
}

function settingParts(json: string): Parts {
  const settings = new Map<string, string>();
  function visit(value: unknown, path: string) {
    if (isObject(value)) for (const [name, inner] of Object.entries(value)) visit(inner, `${path} ${name}`);
    else if (Array.isArray(value) && value.some(isObject))
      value.forEach((inner, index) => visit(inner, `${path} ${inner?.key ?? inner?.name ?? index + 1}`));
    else settings.set(path.trim(), typeof value === "string" ? value : toJson(value));
  }
  try {
    visit(parseJson(json), "");
  } catch {
    settings.set("text", json);
  }
  return new Map([["", { name: "Settings", settings }]]);
}

export function changesBetween(before: string, after: string): Change[] {
  const partsOf = after.trimStart().startsWith("<") ? elementParts : settingParts;
  const [old, now] = [partsOf(before), partsOf(after)];
  return [...new Set([...now.keys(), ...old.keys()])].flatMap((id): Change[] => {
    const [was, is] = [old.get(id), now.get(id)];
    if (!was || !is) return [{ id, name: (was ?? is)!.name, kind: is ? "added" : "removed", settings: [] }];
    const settings = [...new Set([...is.settings.keys(), ...was.settings.keys()])]
      .map((name) => ({ name, before: was.settings.get(name), after: is.settings.get(name) }))
      .filter((setting) => setting.before !== setting.after);
    return settings.length ? [{ id, name: is.name, kind: "changed", settings }] : [];
  });
}
