import { useQuery } from "@tanstack/react-query";

import { api, type Page, type Query } from "../../api/client";
import { useGet } from "../../api/queries";
import { useUser } from "../../api/session";
import type { Case, Task } from "../../api/types";
import { type Place, reference, stateInWords } from "../../ui";
import { type Model, TYPES } from "../editing";
import type { Startable } from "../inbox";
import { useFields, valueIn } from "../lists";

export type Finding = Place & { title: string; note?: string };

const EACH = 5;
const loosely = (text: string) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const joined = (...parts: (string | null | false)[]) => parts.filter(Boolean).join(" · ");

function useSearch<Row>(topic: string, search: string, query: Query) {
  return useQuery({
    queryKey: [topic, "search", search, query],
    queryFn: ({ signal }) => api.get<Page<Row>>(`/${topic}`, { search, limit: EACH, ...query }, { signal }),
    enabled: search !== "",
  });
}

/** What the text finds among the things that this person may see, by heading. */
export function useFindings(text: string) {
  const user = useUser();
  const cases = useSearch<Case>("cases", text, { brief: true });
  const tasks = useSearch<Task>("tasks", text, { view: "all", sort: "newest" });
  const readsModels = user.may("READ_MODELS");
  const models = useGet<Page<Model>>("models", readsModels ? "/models" : null);
  const starts = useGet<Page<Startable>>("models", !readsModels && user.can("participant") ? "/starts" : null);
  const [caseRows, taskRows] = [cases.data?.results ?? [], tasks.data?.results ?? []];
  const { present } = useFields([...caseRows, ...taskRows]);

  const values = (row: Case | Task) => present.map((field) => valueIn(row, field));
  const words = loosely(text).split(/\s+/);
  const matches = (...names: string[]) => text !== "" && words.every((word) => loosely(names.join(" ")).includes(word));
  const asked = `search=${encodeURIComponent(text)}`;
  const groups: Record<string, Finding[]> = {
    Cases: [
      ...caseRows.map((row) => ({
        to: `/cases/${row.id}`,
        title: `${row.name} ${reference(row)}`,
        note: joined(stateInWords(row), ...values(row)),
      })),
      ...(cases.data?.next ? [{ to: `/cases?${asked}`, title: "All cases that match" }] : []),
    ],
    Tasks: [
      ...taskRows.map((task) => ({
        to: `/inbox/${task.id}`,
        workspace: task.workspace,
        title: task.title,
        note: joined(task.case_name, task.business_key, ...values(task)),
      })),
      ...(tasks.data?.next
        ? [{ to: `/inbox?${asked}${user.may("READ_ALL_TASKS") ? "&view=all" : ""}`, title: "All tasks that match" }]
        : []),
    ],
    Models: (models.data?.results ?? [])
      .filter((model) => matches(model.name, model.filename))
      .slice(0, 2 * EACH)
      .map((model) => ({
        to: `/models/${model.id}`,
        title: model.name,
        note: joined(TYPES[model.type].noun, model.filename),
      })),
    "Start a case": (starts.data?.results ?? [])
      .filter(({ name, key }) => matches(name, key))
      .slice(0, EACH)
      .map(({ name, key }) => ({ to: `/start/${encodeURIComponent(key)}`, title: name })),
  };
  const queries = [cases, tasks, models, starts];
  return {
    groups: Object.entries(groups).filter(([, found]) => found.length),
    loading: queries.some((each) => each.isLoading),
    error: queries.find((each) => each.error)?.error,
  };
}
