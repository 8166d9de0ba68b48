/** A DMN file of any version, read just far enough to show it. */
export type Rule = { id: string; inputs: string[]; outputs: string[]; note: string };
export type Table = { policy: string; inputs: string[]; outputs: string[]; rules: Rule[] };

const LOGIC = ["decision", "businessKnowledgeModel", "decisionService"];

export function parseXml(xml: string): Element {
  return new DOMParser().parseFromString(xml, "application/xml").documentElement;
}

export function childrenOf(parent: Element | undefined, ...names: string[]): Element[] {
  return [...(parent?.children ?? [])].filter((child) => names.includes(child.localName));
}

export function textOf(element: Element | undefined): string {
  return childrenOf(element, "text")[0]?.textContent.trim() ?? "";
}

export function keyOf(element: Element): string {
  return element.getAttribute("id") ?? element.getAttribute("name") ?? "";
}

export function nameOf(element: Element): string {
  return element.getAttribute("name") || keyOf(element);
}

/** The decisions, knowledge models and services of a file. */
export function elementsOf(root: Element): Element[] {
  return childrenOf(root, ...LOGIC);
}

export function tableOf(owner: Element | undefined): Element | undefined {
  return childrenOf(childrenOf(owner, "encapsulatedLogic")[0] ?? owner, "decisionTable")[0];
}

export function readTable(table: Element): Table {
  const policy = (table.getAttribute("hitPolicy") ?? "UNIQUE").toLowerCase();
  const aggregation = table.getAttribute("aggregation")?.toLowerCase();
  return {
    policy: policy[0].toUpperCase() + policy.slice(1) + (aggregation ? ` (${aggregation})` : ""),
    inputs: childrenOf(table, "input").map(
      (each) => each.getAttribute("label") || textOf(childrenOf(each, "inputExpression")[0]),
    ),
    outputs: childrenOf(table, "output").map(
      (each) => each.getAttribute("label") || each.getAttribute("name") || "Result",
    ),
    rules: childrenOf(table, "rule").map((rule) => ({
      id: rule.getAttribute("id") ?? "",
      inputs: childrenOf(rule, "inputEntry").map(textOf),
      outputs: childrenOf(rule, "outputEntry").map(textOf),
      note: [...childrenOf(rule, "description"), ...childrenOf(rule, "annotationEntry")]
        .map((each) => each.textContent.trim())
        .join(" "),
    })),
  };
}
