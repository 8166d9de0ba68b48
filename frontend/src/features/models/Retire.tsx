import { Anchor, Text } from "@mantine/core";

import { api } from "../../api/client";
import { useAction } from "../../api/queries";
import { useUser } from "../../api/session";
import { confirm } from "../../ui";
import type { Model } from "../editing";

type Live = { kind: string; key: string };

/** As `retires` names a definition. */
export const referenceTo = ({ kind, key }: Live) => `${kind}:${key}`;

/** Asks, and then retires. The server refuses while anything else uses them, and says what does. */
export function useRetire() {
  const { signOff } = useUser();
  const retire = useAction((live: Live[]) => api.post("/deployments/retirements", { retires: live.map(referenceTo) }), {
    refresh: ["models", "proposals"],
    done: signOff ? "Retiring it is proposed, and waits for a sign-off" : "It is retired",
  });
  return (name: string, live: Live[], onSuccess?: () => void) =>
    confirm({
      title: `Retire ${name}?`,
      consequence: live.some(({ kind }) => kind === "gate")
        ? "Gate stops applying its rules, budgets and guardrails within seconds. Its versions are kept."
        : "No new case will start on it or use it. Running cases go on, and its versions are kept.",
      action: signOff ? "Propose to retire" : "Retire",
      onConfirm: () => retire.mutate(live, { onSuccess }),
    });
}

/** What a model has published under ids that its draft no longer has. */
export function FormerIds({ model }: { model: Model }) {
  const retire = useRetire();
  const edits = useUser().can("modeler");
  return model.live
    .filter((each) => each.kind !== "namespace" && !model.defines.some((own) => own.join(":") === referenceTo(each)))
    .map((each) => (
      <Text key={referenceTo(each)} size="xs">
        Still live as {each.key}, version {each.version}.{" "}
        {edits && (
          <Anchor component="button" type="button" inherit underline="always" onClick={() => retire(each.key, [each])}>
            Retire {each.key}
          </Anchor>
        )}
      </Text>
    ));
}
