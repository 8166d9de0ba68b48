export { CaseStory } from "./CasePage";
export { AnswerConversation, Differences } from "./Answers";
