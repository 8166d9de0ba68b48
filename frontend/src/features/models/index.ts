export { Difference } from "./Difference";
export { useWaitingProposals } from "./ProposalLinks";
