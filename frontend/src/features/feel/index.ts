export { default as ExpressionInput, type ExpressionInputProps } from "./ExpressionInput";
export { Feel } from "./Feel";
export { type Mark, mended, spanIn, UseReplacement } from "./marks";
