/** Finds quoted words among the runs of text on a page. Whether they are in the file is the server's verdict. */

/** Without `words`, it is the whole page. */
export type Passage = { page: number; words?: string };
/** A part of one run. */
export type Stretch = { run: number; from: number; to: number };

type Letter = Stretch & { opens: boolean; closes: boolean };

/** Whole numbers and words. Scripts without capitals may have no spaces, so each of their letters is one. */
const TOKEN = /\p{N}+(?:[.,'’]\p{N}+)*|[\p{Cased}\p{M}]+|[\p{L}\p{Sc}%]/gu;

/** The text without its spacing, punctuation, accents and capitals, and where each of its units came from. */
function fold(runs: string[]): { text: string; letters: Letter[] } {
  const letters: Letter[] = [];
  let text = "";
  for (const [run, written] of runs.entries())
    for (const { 0: token, index } of written.matchAll(TOKEN)) {
      let from = index;
      for (const letter of token) {
        const plain = letter.normalize("NFKD").replace(/\p{M}/gu, "").replace("’", "'").toUpperCase();
        const to = from + letter.length;
        const place = { run, from, to, opens: from === index, closes: to === index + token.length };
        letters.push(...Array<Letter>(plain.length).fill(place));
        text += plain;
        from = to;
      }
    }
  return { text, letters };
}

export function locate(words: string, runs: string[]): Stretch[] {
  const [wanted, { text, letters }] = [fold([words]).text, fold(runs)];
  const starts = letters.flatMap((letter, at) => (letter.opens ? at : []));
  const start =
    starts.find((at) => text.startsWith(wanted, at) && letters[at + wanted.length - 1]?.closes) ??
    // The words may go on over the page.
    starts.find((at) => text.length - at < wanted.length && wanted.startsWith(text.slice(at)));
  if (start === undefined) return [];
  const stretches = new Map<number, Stretch>();
  for (const { run, from, to } of letters.slice(start, start + wanted.length))
    stretches.set(run, { run, from: stretches.get(run)?.from ?? from, to });
  return [...stretches.values()];
}
