export { WaitingProposals } from "./Waiting";
