import { useQuery } from "@tanstack/react-query";
import { useNavigate } from "react-router";

import { api, type Schemas } from "../../api/client";
import { useAction, useGet } from "../../api/queries";

export type Plan = Schemas["Plan"];
export type Step = Schemas["PlanStep"];
export type ServerBindings = Schemas["PlanBindings"];
export type Confirm = "agent" | { users?: string[]; groups?: string[]; notByStarter?: boolean };

const PLAN_DEFINITION = "mplp-plan";

export const isPlan = (of: { definition: string }) => of.definition === PLAN_DEFINITION;
export const confirmsPlan = (task: { definition: string; element: string }) =>
  isPlan(task) && task.element === "confirm_plan";

/** The latest round, or that of one confirm task. A step's progress is not announced, so it is asked for. */
export function usePlan(id: string, task?: string) {
  return useQuery({
    queryKey: ["tasks", "plan", id, task],
    queryFn: () => api.get<Plan>(`/plans/${id}`, { task }),
    refetchInterval: ({ state: { data } }) =>
      !!data && ["writing", "running"].includes(data.stage) && 1000 + 10 * data.steps.length,
  });
}

export const useServerBindings = () => useGet<ServerBindings>("models", "/plans/bindings");

export function useOpenAsDraft(id: string) {
  const navigate = useNavigate();
  return useAction(() => api.post<Schemas["PlanDraft"]>(`/plans/${id}/draft`), {
    refresh: ["models"],
    onSuccess: (draft) => void navigate(`/models/${draft.id}`),
  });
}

const KINDS: Record<string, string> = {
  "agent:run": "Agent",
  "http:request": "HTTP",
  "jq:run": "jq",
  "mcp:call": "MCP",
  "openapi:call": "OpenAPI",
  "a2a:send": "Peer agent",
  "email:send": "Email",
  "script:run": "Script",
  person: "Person",
};

export const kindOf = (type: string) => KINDS[type] ?? type;
export const colorOf = (type: string) => (type === "agent:run" ? "violet" : type === "person" ? "indigo" : "teal");
