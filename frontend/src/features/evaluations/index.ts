export { EvaluationFinding } from "./Finding";
export { EvaluationOffer } from "./Offer";
