/** Checking and trying the decision that is open, again whenever the draft or an input changes. */
import { useDebouncedValue } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";

import { api, type Schemas } from "../../api/client";
import { isObject, parseJson, toJson } from "../../api/json";
import { readNumber } from "../../ui";

export type Need = Schemas["DecisionNeed"];
export type Finding = Schemas["TableFinding"];
export type Tried = Schemas["DecisionTried"];
/** What was typed for each need, by its path. */
export type Typed = Record<string, string>;

export const keyOfNeed = (need: Need) => need.path.join(".");
const isJson = (need: Need) => /^(list|context|range|function)/.test(need.type);

/** Throws, with words for the person, when the text is not of the need's type. */
export function valueOf(need: Need, text: string): unknown {
  if (text === "") return null;
  if (need.choices.length > 0 || need.type === "boolean") return parseJson(text);
  if (need.type === "number") {
    const { value, error } = readNumber(text);
    if (error) throw new Error(error);
    return parseJson(value || "null");
  }
  if (need.type !== "Any" && !isJson(need)) return text;
  try {
    return parseJson(text);
  } catch {
    if (isJson(need)) throw new Error('Write JSON, such as [1, 2] or {"a": 1}');
    return text;
  }
}

function variablesOf(needs: Need[], typed: Typed): Record<string, unknown> | null {
  const variables: Record<string, unknown> = {};
  try {
    for (const need of needs) {
      let holder = variables;
      for (const name of need.path.slice(0, -1)) {
        if (!Object.hasOwn(holder, name) || !isObject(holder[name]))
          Object.defineProperty(holder, name, { value: {}, enumerable: true });
        holder = holder[name] as Record<string, unknown>;
      }
      holder[need.path.at(-1)!] = valueOf(need, typed[keyOfNeed(need)] ?? "");
    }
  } catch {
    return null;
  }
  return variables;
}

export function useTrial(draft: string, decision: string | undefined, typed: Typed) {
  const [xml] = useDebouncedValue(draft, 300);
  const [settled] = useDebouncedValue(typed, 150);
  const sameDecision = <T>(last: T | undefined, query?: { queryKey: readonly unknown[] }) =>
    query?.queryKey[1] === decision ? last : undefined;
  const check = useQuery<Schemas["DecisionCheck"]>({
    queryKey: ["decision-check", decision, xml],
    queryFn: () => api.post("/decisions/check", { xml, decision }),
    enabled: decision !== undefined && xml === draft,
    placeholderData: sameDecision,
    gcTime: 10_000,
  });
  const needs = check.data?.needs;
  const variables = useMemo(() => {
    const started = needs && (needs.length === 0 || needs.some((need) => settled[keyOfNeed(need)]));
    return started ? variablesOf(needs, settled) : null;
  }, [needs, settled]);
  const trial = useQuery<Tried>({
    queryKey: ["decision-trial", decision, xml, toJson(variables)],
    queryFn: () => api.post("/decisions/try", { xml, decision, variables }),
    enabled: variables !== null && xml === draft,
    placeholderData: sameDecision,
    gcTime: 10_000,
  });
  return {
    needs,
    checked: check.data?.checked ?? [],
    findings: check.data?.findings ?? [],
    tried: variables && !trial.error ? trial.data : undefined,
    error: check.error ?? (variables && trial.error),
  };
}

/** The rules of that element's table which the trial matched. */
export function matchedIn(tried: Tried | undefined, id: string | undefined): number[] {
  return (tried?.decisions ?? []).flatMap((each) => [
    ...((each.decision === id && each.matched) || []),
    ...each.tables.flatMap((hit) => (hit.owner === id ? hit.rules : [])),
  ]);
}
