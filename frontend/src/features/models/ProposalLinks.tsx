import { Badge, Button } from "@mantine/core";
import { Link } from "react-router";

import type { Page, Schemas } from "../../api/client";
import { useGet } from "../../api/queries";
import { useUser } from "../../api/session";

/** Those that wait for a sign-off, and emergency publications that wait for a review. */
export function useWaitingProposals() {
  const path = useUser().may("READ_MODELS") ? "/proposals" : null;
  return useGet<Page<Schemas["ProposalRow"]>>("proposals", path, { view: "waiting" }).data?.results ?? [];
}

export function ProposalsButton() {
  const [{ signOff }, waiting] = [useUser(), useWaitingProposals()];
  if (!signOff && !waiting.length) return null;
  const count = waiting.length > 0 && <Badge color="blue">{waiting.length}</Badge>;
  return (
    <Button component={Link} to="/proposals" variant="default" rightSection={count}>
      Proposals
    </Button>
  );
}

export function ProposalBadges({ model }: { model: number }) {
  return useWaitingProposals()
    .filter(({ models }) => models.includes(model))
    .map(({ id, status }) => (
      <Badge
        key={id}
        component={Link}
        to={`/proposals/${id}`}
        color={status === "open" ? "blue" : "red"}
        miw="fit-content"
        style={{ cursor: "pointer" }}
        onClick={(event) => event.stopPropagation()}
      >
        {status === "open" ? "Waits for sign-off" : "Emergency, not reviewed"}
      </Badge>
    ));
}
