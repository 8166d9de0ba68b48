/**
 * Getting a draft's edits to the server, one save at a time, each on the revision before it.
 *
 * An edit is in the browser's storage from the moment it is made until the server has it. A saver outlives its editor,
 * and the next page of the same user and workspace takes over what a closed one left.
 */
import { notifications } from "@mantine/notifications";

import { api, ApiError, type Schemas } from "../../api/client";
import { queryClient } from "../../api/queries";
import { SESSION, type Session } from "../../api/session";
import { keptFor } from "../../ui";
import type { Model } from "./library";

export type Checked = Schemas["CheckedModel"];
export type Saving =
  | { state: "saved" | "saving" }
  | { state: "failed"; message: string }
  | { state: "conflict"; message: string; copy: number; deleted: boolean };

type Target = Pick<Model, "id" | "type" | "name" | "revision">;
/** `sent` is a save that has had no answer. It is repeated first, which the server takes as no change if it has it. */
type Unsaved = { target: Target; content: string; sent?: string };
type Watcher = { onSaved: (model: Checked) => void; onState: (saving: Saving) => void };

const FOLDER = "unsaved/";
const PAUSE_MS = 500;
const RETRY_MS = 4000;

/** The savers of this page that have something to save. */
const busy = new Set<Saver>();

export class Saver {
  state: Saving = { state: "saved" };
  content = "";
  private sent: string | undefined;
  private inStorage = false;
  private watcher: Watcher | undefined;
  private running: Promise<void> | null = null;
  private timer: number | undefined;
  private unlock: (() => void) | undefined;
  /** After a conflict, edits go to the copy. */
  private successor: Saver | undefined;

  constructor(
    readonly user: string,
    public target: Target,
    readonly key = `${FOLDER}${target.id}/${Math.random().toString(36).slice(2)}`,
  ) {}

  watch(watcher: Watcher): () => void {
    this.watcher = watcher;
    watcher.onState(this.state);
    return () => (this.watcher = undefined);
  }

  change(content: string, sent = this.sent): void {
    if (this.successor) return this.successor.change(content);
    [this.content, this.sent] = [content, sent];
    if (!busy.has(this)) {
      busy.add(this);
      // The lock tells other tabs that this one is alive. A page served over plain HTTP has no locks.
      const saved = new Promise<void>((resolve) => (this.unlock = resolve));
      void navigator.locks?.request(this.key, () => saved);
    }
    this.keep();
    if (this.state.state !== "failed") this.report({ state: "saving" });
    this.later(PAUSE_MS);
  }

  /** Resolves once nothing is left to save, or a save has failed. */
  flush(): Promise<void> {
    window.clearTimeout(this.timer);
    return (this.running ??= this.drain().finally(() => (this.running = null)));
  }

  /** Forgets what is unsaved, because the server has it or the draft is being deleted. */
  forget(): void {
    busy.delete(this);
    keptFor(this.user).write(this.key, undefined);
    this.unlock?.();
  }

  private keep(): void {
    const { id, type, name, revision } = this.target;
    const unsaved: Unsaved = { target: { id, type, name, revision }, content: this.content, sent: this.sent };
    try {
      keptFor(this.user).write(this.key, unsaved);
      this.inStorage = true;
    } catch {
      this.inStorage = false;
    }
  }

  private report(state: Saving): void {
    this.state = state;
    this.watcher?.onState(state);
  }

  private later(ms: number): void {
    window.clearTimeout(this.timer);
    this.timer = window.setTimeout(() => void this.flush(), ms);
  }

  private async drain(): Promise<void> {
    while (busy.has(this)) {
      // Someone else may have signed in on this page since.
      if (queryClient.getQueryData<Session>(SESSION)?.user?.username !== this.user) return this.later(RETRY_MS);
      const repeated = this.sent !== undefined;
      const content = (this.sent ??= this.content);
      this.keep();
      try {
        const model = await api.put<Checked>(`/models/${this.target.id}`, { content, revision: this.target.revision });
        [this.target, this.sent] = [model, undefined];
        this.watcher?.onSaved(model);
      } catch (error) {
        return this.failed(error as Error, repeated);
      }
      if (this.content !== content) continue;
      this.forget();
      this.report({ state: "saved" });
    }
  }

  private async failed(error: Error, repeated: boolean): Promise<void> {
    if (!busy.has(this)) return;
    const status = error instanceof ApiError ? error.status : 0;
    if (status === 409) return this.moveTo((error as ApiError).problem.copy as number, error.message);
    if (status === 404) {
      const { type, name } = this.target;
      const copy = await api.post<Model>("/models", { type, name, content: this.content }).catch(() => null);
      if (copy) return this.moveTo(copy.id, "This draft was deleted while you were editing it.", true);
    }
    // A refusal settles a first try, and so does one of the content itself. An earlier try may still have arrived.
    if (status === 400 || status === 413 || (!repeated && status >= 400 && status < 500)) this.sent = undefined;
    const advice = this.inStorage
      ? "Your changes are kept in this browser until they can be saved."
      : "This browser has no room to keep your changes. Leave the page open, or download the file.";
    this.report({ state: "failed", message: `${error.message} ${advice}` });
    this.later(RETRY_MS);
  }

  /** The server has kept what was sent as a copy. What was typed since then belongs there too. */
  private async moveTo(copy: number, message: string, deleted = false): Promise<void> {
    this.successor = new Saver(this.user, { ...this.target, id: copy, revision: 1 });
    this.forget();
    if (this.content !== this.sent) this.successor.change(this.content);
    await this.successor.flush();
    this.report({ state: "conflict", message, copy, deleted });
    if (this.watcher) return;
    notifications.show({
      color: "yellow",
      autoClose: false,
      title: `Your changes to ${this.target.name} are saved as a copy in Models`,
      message,
    });
  }
}

export function hasUnsaved(): boolean {
  return busy.size > 0;
}

/** Takes over what closed pages left unsaved, and starts to send it. */
export async function resumeSaving(user: string): Promise<void> {
  const kept = keptFor(user);
  const locks = (await navigator.locks?.query())?.held ?? [];
  const alive = new Set([...locks.map((lock) => lock.name), ...[...busy].map((saver) => saver.key)]);
  for (const key of kept.names(FOLDER).filter((each) => !alive.has(each))) {
    const { target, content, sent } = kept.read<Unsaved>(key)!;
    new Saver(user, target, key).change(content, sent);
  }
}

export type Opened = Schemas["OpenModel"] & { saver: Saver };

/** A draft as its editor should show it: with this browser's edits, whether or not the server takes them now. */
export async function openDraft(user: string, id: number): Promise<Opened> {
  await resumeSaving(user);
  const own = () => [...busy].filter((saver) => saver.user === user && saver.target.id === id);
  for (const saver of own()) await saver.flush();
  const [saver] = own();
  const model = await api.get<Schemas["OpenModel"]>(`/models/${id}`);
  return saver ? { ...model, content: saver.content, saver } : { ...model, saver: new Saver(user, model) };
}
