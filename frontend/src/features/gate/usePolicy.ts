import type { Schemas } from "../../api/client";
import { useGet } from "../../api/queries";

export function usePolicy() {
  return useGet<Schemas["GatePolicy"]>("gate-policy", "/gate/policy");
}

/** This server's door for model calls, if its Gate has a provider to send them to. */
export function useModelDoor() {
  const policy = usePolicy();
  const door = policy.data?.upstreams.find(({ hop }) => hop === "model")?.door;
  return { url: door && location.origin + door, isPending: policy.isPending };
}
