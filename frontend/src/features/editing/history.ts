/** Undo and redo for every kind of model, as a list of the file's earlier contents. It lasts as long as the page. */

const MOST_STEPS = 200;
const MOST_CHARACTERS = 40_000_000;
const TYPING_PAUSE_MS = 1500;

export class History {
  private past: string[] = [];
  private future: string[] = [];
  private last: { run?: object; at: number } = { at: 0 };

  constructor(public present: string) {}

  get canUndo(): boolean {
    return this.past.length > 0;
  }

  get canRedo(): boolean {
    return this.future.length > 0;
  }

  /** The changes of one `run` of typing are one step, until the typist pauses. */
  record(content: string, run?: object, at = Date.now()): void {
    if (!run || run !== this.last.run || at - this.last.at > TYPING_PAUSE_MS) this.past.push(this.present);
    const room = Math.max(1, Math.min(MOST_STEPS, Math.floor(MOST_CHARACTERS / content.length)));
    [this.past, this.present, this.future, this.last] = [this.past.slice(-room), content, [], { run, at }];
  }

  undo(): void {
    this.move(this.past, this.future);
  }

  redo(): void {
    this.move(this.future, this.past);
  }

  private move(from: string[], to: string[]): void {
    if (!from.length) return;
    to.push(this.present);
    [this.present, this.last] = [from.pop()!, { at: 0 }];
  }
}

const histories = new Map<string, History>();

/** A draft keeps its history when it is opened again, unless it was changed elsewhere: undo would take that back. */
export function historyOf(key: string, content: string): History {
  if (histories.get(key)?.present !== content) histories.set(key, new History(content));
  return histories.get(key)!;
}
