export { BacktestOffer } from "./Offer";
export { TryMenu } from "./TryMenu";
export { type Outcome, OUTCOMES } from "./types";
