export { EvaluationFinding } from "./Finding";
export { EvaluationOffer } from "./Offer";
export type { Figures as EvaluationFigures } from "./runs";
