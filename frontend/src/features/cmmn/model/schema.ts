/** The schemas that cmmn-moddle reads and writes a case with. Its own needs corrections to lose nothing. */
import standard from "cmmn-moddle/resources/cmmn/json/cmmn.json";

import { kirto } from "../../bpmn";

type Property = { name: string } & Record<string, unknown>;
type Type = { name: string; properties?: Property[] } & Record<string, unknown>;

const attributes = (...names: string[]) => names.map((name) => ({ name, type: "String", isAttr: true }));
// The standard has the event as a child element.
const event = { name: "standardEvent", type: "String" };

const CORRECTIONS: Record<string, Property[]> = {
  PlanItemStartTrigger: [event],
  CaseFileItemStartTrigger: [event],
  UserEventListener: [{ name: "authorizedRoleRefs", type: "Role", isAttr: true, isMany: true, isReference: true }],
  // One end of a mapping is a parameter of another file, and an unresolved reference would be dropped.
  ParameterMapping: attributes("id", "sourceRef", "targetRef"),
};

function corrected(type: Type): Type {
  const corrections = CORRECTIONS[type.name] ?? [];
  const kept = (type.properties ?? []).filter((property) => !corrections.some(({ name }) => name === property.name));
  return { ...type, properties: [...corrections, ...kept] };
}

const settings = {
  name: "Settings",
  isAbstract: true,
  extends: ["cmmn:CMMNElement"],
  properties: attributes("form", "candidates", "resultVariable", "timeZone", "calendar", "inputSchema"),
};

export const schemas = {
  cmmn: { ...standard, types: (standard.types as Type[]).map(corrected) },
  kirto: { ...kirto, types: [...kirto.types.filter((type) => type.name !== settings.name), settings] },
};
