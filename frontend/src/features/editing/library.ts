import {
  type Icon,
  IconBriefcase,
  IconCalendar,
  IconForms,
  IconPlug,
  IconRoute,
  IconShieldCheck,
  IconSparkles,
  IconTable,
} from "@tabler/icons-react";

import type { Page, Schemas } from "../../api/client";
import { useGet } from "../../api/queries";

export type Model = Schemas["ModelSummary"];
export type ModelType = Model["type"];

export const TYPES: Record<ModelType, { noun: string; plural: string; icon: Icon; color: string; about: string }> = {
  bpmn: {
    noun: "Process",
    plural: "Processes",
    icon: IconRoute,
    color: "indigo",
    about: "Steps in a set order, drawn in BPMN",
  },
  cmmn: {
    noun: "Case",
    plural: "Cases",
    icon: IconBriefcase,
    color: "blue",
    about: "Work that people and agents plan as they go",
  },
  dmn: { noun: "Decision", plural: "Decisions", icon: IconTable, color: "gray", about: "Rules in a table" },
  form: { noun: "Form", plural: "Forms", icon: IconForms, color: "gray", about: "What a person sees and fills in" },
  agent: {
    noun: "Agent",
    plural: "Agents",
    icon: IconSparkles,
    color: "violet",
    about: "A model, its instruction, tools and bounds",
  },
  connection: {
    noun: "Connection",
    plural: "Connections",
    icon: IconPlug,
    color: "teal",
    about: "A server that steps and agents may call",
  },
  calendar: {
    noun: "Calendar",
    plural: "Calendars",
    icon: IconCalendar,
    color: "orange",
    about: "Working days, hours and holidays, for deadlines",
  },
  gate: {
    noun: "Gate rules",
    plural: "Gate rules",
    icon: IconShieldCheck,
    color: "green",
    about: "Rules, budgets and guardrails for this workspace's calls",
  },
};

export function useLibrary() {
  return useGet<Page<Model>>("models", "/models");
}

export function useOffered() {
  return useGet<Page<Schemas["Offer"]>>("models", "/offers");
}

export function keyOf(model: Model): string | undefined {
  return model.defines[0]?.[1];
}
