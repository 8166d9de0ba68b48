export { type EditorProps, type Focus, PHONE, type Problem, useReplaced } from "./editor";
export { keyOf, type Model, type ModelType, TYPES, useLibrary, useOffered } from "./library";
export { copyElements, type Notation, pasteElements } from "./pasting";
export { openDraft, type Opened, resumeSaving } from "./saver";
export { useClipboardKeys, useUndoKeys } from "./shortcuts";
export { panByTouch } from "./touch";
export { CAPTURE, finishTyping, isTextField } from "./typing";
export { type Draft, useDraft } from "./useDraft";
export { NO_SUGGESTIONS, type Suggestions, useSuggestions } from "./useSuggestions";
