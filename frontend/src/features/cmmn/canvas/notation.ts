import type { Notation } from "../../editing";

/** The child of the case or the file with this name, which is added if need be. */
function holder(parent: Element, name: string): Element {
  const created = () => parent.ownerDocument.createElementNS(parent.namespaceURI, name);
  return parent.querySelector(`:scope > ${name}`) ?? parent.appendChild(created());
}

export const CMMN: Notation = {
  owns: ["definitionRef", "sentryRef", "applicabilityRuleRefs"],
  connections: "planItemOnPart, caseFileItemOnPart",
  home({ localName }, root) {
    const plan = root.querySelector("casePlanModel");
    if (!plan || /^(caseFileItemDefinition|textAnnotation)$/.test(localName)) return root;
    if (localName === "caseFileItem") return holder(plan.parentElement!, "caseFileModel");
    return /^(discretionaryItem|applicabilityRule)$/.test(localName) ? holder(plan, "planningTable") : plan;
  },
};
