import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { api } from "../../api/client";
import { isFeel, type Mode } from "./tokens";

export type Fault = { text: string; message: string; position: number };

/** What the engine's own parser finds wrong with the text, shortly after it stops changing. */
export function useFault(value: string, mode: Mode): Fault | null {
  const [text] = useDebouncedValue(value, 300);
  const enabled = text.trim() !== "" && (isFeel(text, mode) || /[$#]\{/.test(text));
  const { data } = useQuery({
    queryKey: ["expression", mode, text],
    queryFn: async () => {
      const found = await api.post<{ message: string | null; position: number }>("/expressions/check", { text, mode });
      return found.message === null ? null : { text, message: found.message, position: found.position };
    },
    enabled,
    staleTime: Infinity,
    placeholderData: keepPreviousData,
  });
  return (enabled && data) || null;
}
