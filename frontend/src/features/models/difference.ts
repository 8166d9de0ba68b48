/** What changed between two versions of a file: by element in XML, and by setting in JSON and YAML. */
import { parse as parseYaml } from "yaml";

import { isObject, parseJson, toJson } from "../../api/json";
import { humanize } from "../../ui/format";

export type Change = {
  id: string;
  name: string;
  kind: "added" | "removed" | "changed";
  isRule?: boolean;
  settings: { name: string; before?: string; after?: string }[];
};
type Parts = Map<
  string,
  { name: string; isRule?: boolean; settings: Map<string, string>; labels: Map<string, string> }
>;

const DRAWING = /^(BPMNDiagram|CMMNDI|DMNDI|incoming|outgoing)$/;
/** These have ids of their own, but people think of them as settings of what holds them. */
const SETTINGS = /EventDefinition$|Expression$|Characteristics$|Entry$|^documentation$|^time/;
const OWN_RULE = ":is(decision, businessKnowledgeModel > encapsulatedLogic) > decisionTable > rule";
const PLACED = /^(decisionTable|input|output|rule|variable|(information|knowledge|authority)Requirement)$/;

const REFERENCE = /Refs?$|^(default|notBy)$/;
const GENERATED = /_[01][\da-z]{6}$|[\da-f-]{36}$/i;

/** People know a rule by its number, a flow by its ends, and a plan item by its definition. */
function labelOf(element: Element, byId: Map<string, Element>, deep = true): string {
  const linked = (attribute: string) => byId.get(element.getAttribute(attribute) ?? "");
  const name =
    element.getAttribute("name") || element.getAttribute("label") || linked("definitionRef")?.getAttribute("name");
  if (name) return name;
  const type = humanize(element.localName);
  const [source, target] = [linked("sourceRef"), linked("targetRef")];
  if (deep && source && target)
    return `${type} from ${labelOf(source, byId, false)} to ${labelOf(target, byId, false)}`;
  if (/^(rule|input|output)$/.test(element.localName)) {
    const twins = [...element.parentElement!.children].filter((each) => each.localName === element.localName);
    return `${type} ${twins.indexOf(element) + 1}`;
  }
  const host = linked("attachedToRef") ?? element.parentElement;
  if (deep && host?.getAttribute("name") && GENERATED.test(element.id))
    return `${type} in ${host.getAttribute("name")}`;
  return GENERATED.test(element.id) ? type : `${type} ${element.id}`;
}

/** A decision's parts get new ids from an editor or a spreadsheet. One whose id the `other` lacks goes by its place. */
function keyOf(element: Element, other: Set<string>): string {
  const parent = element.parentElement;
  if (!parent || !element.namespaceURI?.includes("/spec/DMN/") || !PLACED.test(element.localName)) return element.id;
  if (other.has(element.id)) return element.id;
  const twins = [...parent.children].filter((each) => each.localName === element.localName);
  return `${keyOf(parent, other)} ${element.localName} ${twins.indexOf(element)}`;
}

function elementParts(xml: string, otherXml: string): Parts {
  const parts: Parts = new Map();
  const [root, other] = [xml, otherXml].map(
    (each) => new DOMParser().parseFromString(each, "text/xml").documentElement,
  );
  const otherIds = new Set([...other.querySelectorAll("[id]")].map((each) => each.id));
  const byId = new Map([...root.querySelectorAll("[id]")].map((each) => [each.id, each]));
  const labels = new Map([...byId].map(([id, each]) => [id, labelOf(each, byId)]));
  function visit(element: Element, settings: Map<string, string>, path: string) {
    if (DRAWING.test(element.localName)) return;
    const name = element.getAttribute("name");
    const key = keyOf(element, otherIds);
    if (key && !SETTINGS.test(element.localName)) {
      [settings, path] = [new Map([["type", element.localName]]), ""];
      parts.set(key, { name: labelOf(element, byId), isRule: element.matches(OWN_RULE), settings, labels });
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
  for (const child of root.children) visit(child, new Map(), "");
  return parts;
}

function settingParts(text: string): Parts {
  const settings = new Map<string, string>();
  function visit(value: unknown, path: string) {
    // The first of Gate's rules that matches decides.
    if (path.endsWith(" access_rules") && Array.isArray(value) && value.length > 1)
      settings.set(`${path.trim()} order`, value.map((rule) => rule?.name).join(", "));
    if (isObject(value)) for (const [name, inner] of Object.entries(value)) visit(inner, `${path} ${name}`);
    else if (Array.isArray(value) && value.some(isObject))
      value.forEach((inner, index) => visit(inner, `${path} ${inner?.key ?? inner?.name ?? index + 1}`));
    else settings.set(path.trim(), typeof value === "string" ? value : toJson(value));
  }
  try {
    visit(!text || text.trimStart().startsWith("{") ? parseJson(text) : parseYaml(text, { schema: "failsafe" }), "");
  } catch {
    if (text) settings.set("text", text);
  }
  return new Map([["", { name: "Settings", settings, labels: new Map() }]]);
}

function withLabels(ids: string | undefined, labels: Map<string, string>): string | undefined {
  return ids?.replace(/[^\s,]+/g, (id) => labels.get(id) ?? id);
}

export function changesBetween(before: string, after: string): Change[] {
  const partsOf: typeof elementParts = after.trimStart().startsWith("<") ? elementParts : settingParts;
  const [old, now] = [partsOf(before, after), partsOf(after, before)];
  return [...new Set([...now.keys(), ...old.keys()])].flatMap((id): Change[] => {
    const [was, is] = [old.get(id), now.get(id)];
    const { isRule } = (was ?? is)!;
    if (!was || !is) return [{ id, isRule, name: (was ?? is)!.name, kind: is ? "added" : "removed", settings: [] }];
    const settings = [...new Set([...is.settings.keys(), ...was.settings.keys()])]
      .map((name) => ({ name, before: was.settings.get(name), after: is.settings.get(name) }))
      .filter((setting) => setting.before !== setting.after)
      .map(({ name, before, after }) => {
        const named = { before: withLabels(before, was.labels), after: withLabels(after, is.labels) };
        return REFERENCE.test(name) && named.before !== named.after ? { name, ...named } : { name, before, after };
      });
    return settings.length ? [{ id, isRule, name: is.name, kind: "changed", settings }] : [];
  });
}
