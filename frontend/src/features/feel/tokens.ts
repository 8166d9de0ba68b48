/** Colouring for both spellings. It only splits text into tokens: whether text parses is the server's to say. */
export type Mode = "value" | "condition" | "feel" | "tests";
export type Token = {
  from: number;
  to: number;
  kind: "string" | "number" | "keyword" | "function" | "comment" | "marker";
};

const KEYWORDS = new Set(
  "and or not in between if then else for return some every satisfies instance of function true false null".split(" "),
);
const TEMPLATE_KEYWORDS = new Set("and or not eq ne lt le gt ge div mod empty true false null".split(" "));
const TOKEN =
  /(\/\/.*|\/\*[^]*?(?:\*\/|$))|(@?"(?:[^"\\]|\\.)*"?)|('(?:[^'\\]|\\.)*'?)|(\d+(?:\.\d+)?(?:e[+-]?\d+)?)|([\p{L}_][\p{L}\p{N}_'’]*)|[^]/uy;
// The built-in functions whose names hold a keyword.
const CALL =
  /(?:date and time|years and months duration|get or else|last day of month|(?:day|week|month) of \w+|index of|\w+(?: (?!(?:and|or|not|in|then|else|return|satisfies)\b)\w+){0,2})(?=\()/y;

function scan(text: string, start: number, template: boolean, tokens: Token[]): number {
  let at = start;
  while (at < text.length && !(template && text[at] === "}")) {
    TOKEN.lastIndex = CALL.lastIndex = at;
    const [whole, comment, string, quoted, number, word] = TOKEN.exec(text)!;
    let to = at + whole.length;
    let kind: Token["kind"] | undefined;
    if (comment) kind = "comment";
    else if (string || (quoted && template)) kind = "string";
    else if (quoted) to = at + 1;
    else if (number) kind = "number";
    else if (word && (template ? TEMPLATE_KEYWORDS : KEYWORDS).has(word)) kind = "keyword";
    else if (word && CALL.test(text)) [kind, to] = ["function", CALL.lastIndex];
    if (kind) tokens.push({ from: at, to, kind });
    at = to;
  }
  return at;
}

export function isFeel(text: string, mode: Mode): boolean {
  return mode === "value" ? /^\s*=/.test(text) : mode === "feel" || !/^\s*[$#]\{/.test(text);
}

export function tokenize(text: string, mode: Mode): Token[] {
  const tokens: Token[] = [];
  if (isFeel(text, mode)) {
    const start = mode === "tests" ? 0 : (/^\s*=/.exec(text)?.[0].length ?? 0);
    if (start) tokens.push({ from: start - 1, to: start, kind: "marker" });
    scan(text, start, false, tokens);
    return tokens;
  }
  const opening = /(?<!\\)[$#]\{/g;
  for (let found; (found = opening.exec(text));) {
    tokens.push({ from: found.index, to: found.index + 2, kind: "marker" });
    const end = (opening.lastIndex = scan(text, found.index + 2, true, tokens));
    if (end < text.length) tokens.push({ from: end, to: end + 1, kind: "marker" });
  }
  return tokens;
}
