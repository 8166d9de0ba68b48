/**
 * A rule file as the form edits it. Comments stay, and every value is read as the text that it was written in,
 * so that no amount is rounded. The server alone says what the file means.
 */
import type { ChangeEvent } from "react";
import { type Document, isMap, isScalar, isSeq, parseDocument, Scalar, visit } from "yaml";

import type { Problem } from "../editing";

export type Path = (string | number)[];

/** What the server would read as a number, a boolean or nothing, if it stood without quotes. */
const NOT_TEXT = /^([-+]?[\d.]+(e[-+]?\d+)?|true|false|null|~|)$/i;

/** Null if the form cannot show it. With an alias, one edit would change several places. */
export function parse(content: string): Document | null {
  const document = parseDocument(content, { schema: "failsafe" });
  if (document.errors.length || !isMap(document.contents)) return null;
  let aliased = false;
  visit(document, { Alias: () => void (aliased = true) });
  return aliased ? null : document;
}

/** As the server names the place of a problem. */
export function nameOf(path: Path): string {
  return path.map((step, index) => (typeof step === "number" ? `[${step}]` : index ? `.${step}` : step)).join("");
}

function scalar(value: string, isText: boolean, old?: unknown): Scalar {
  const node = isScalar(old) ? old : new Scalar(value);
  node.value = value;
  node.type = isText && NOT_TEXT.test(value) ? Scalar.QUOTE_DOUBLE : undefined;
  return node;
}

/** One mapping in the file, with props that tie inputs to its settings. */
export class Part {
  constructor(
    private document: Document,
    private onChange: (content: string) => void,
    readonly problems: Problem[],
    readonly path: Path = [],
  ) {}

  private edit(change: (document: Document) => void): void {
    const document = this.document.clone();
    change(document);
    this.onChange(document.toString({ lineWidth: 120, flowCollectionPadding: false }));
  }

  private at(name: string): Path {
    return [...this.path, name];
  }

  get(name: string): string {
    const value = this.document.getIn(this.at(name));
    return typeof value === "string" ? value : "";
  }

  has(name: string): boolean {
    return this.document.hasIn(this.at(name));
  }

  isOn(name: string): boolean {
    return this.get(name).toLowerCase() === "true";
  }

  /** `undefined` removes the setting. */
  set(name: string, value: string | undefined, isText = true): void {
    const path = this.at(name);
    this.edit((document) =>
      value === undefined
        ? document.deleteIn(path)
        : document.setIn(path, scalar(value, isText, document.getIn(path, true))),
    );
  }

  /** A `required` setting keeps its place in the file while it is empty. */
  text(name: string, { required = false, isText = true } = {}) {
    return {
      ...this.marked(name),
      value: this.get(name),
      onChange: ({
        currentTarget: { value },
      }: ChangeEvent<HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement>) =>
        this.set(name, value || (required ? "" : undefined), isText || !value),
    };
  }

  number(name: string, required = false) {
    const onChange = (value: string) => this.set(name, value || (required ? "" : undefined), !value);
    return { ...this.marked(name), value: this.get(name), onChange };
  }

  flag(name: string) {
    return {
      checked: this.isOn(name),
      onChange: (event: ChangeEvent<HTMLInputElement>) =>
        this.set(name, event.currentTarget.checked ? "true" : undefined, false),
    };
  }

  names(name: string) {
    const [path, list] = [this.at(name), this.document.getIn(this.at(name))];
    return {
      error: this.marked(name).error,
      value: isSeq(list) ? list.items.filter(isScalar).map((item) => String(item.value)) : [],
      onChange: (names: string[]) =>
        this.edit((document) => {
          const items = names.map((each) => scalar(each, true));
          if (names.length) document.setIn(path, document.createNode(items, { flow: true }));
          else document.deleteIn(path);
        }),
    };
  }

  private marked(name: string) {
    const place = nameOf(this.at(name));
    const error = this.problems.some(({ element, severity }) => severity === "error" && isWithin(element, place));
    return { name: place, error };
  }

  items(name: string): Part[] {
    const list = this.document.getIn(this.at(name));
    return (isSeq(list) ? list.items : []).flatMap((item, index) =>
      isMap(item) ? [new Part(this.document, this.onChange, this.problems, [...this.at(name), index])] : [],
    );
  }

  add(name: string, item: Record<string, string | string[]>): void {
    this.edit((document) => {
      const [list, node] = [document.getIn(this.at(name)), document.createNode(item)];
      for (const { value } of node.items) if (isSeq(value)) value.flow = true;
      if (isSeq(list) && list.items.length) list.add(node);
      else document.setIn(this.at(name), document.createNode([node]));
    });
  }

  remove(): void {
    const holder = this.path.slice(0, -1);
    this.edit((document) => {
      const list = document.getIn(holder);
      document.deleteIn(isSeq(list) && list.items.length === 1 ? holder : this.path);
    });
  }

  moveUp(): void {
    const index = Number(this.path.at(-1));
    this.edit((document) => {
      const list = document.getIn(this.path.slice(0, -1));
      if (isSeq(list)) list.items.splice(index - 1, 0, ...list.items.splice(index, 1));
    });
  }
}

export function isWithin(element: string | null, place: string): boolean {
  return element === place || [".", "["].some((next) => element?.startsWith(place + next));
}
