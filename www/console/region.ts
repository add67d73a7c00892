// A part of the page that shows one reply. Only the latest request may fill it.

import { byId, type Child, element } from "../shared/dom.js";
import { banner } from "../shared/verdict.js";
import { button } from "./widgets.js";

export function failure(title: string, error: unknown): HTMLElement {
  return banner("bad", title, (error as Error).message);
}

export class Region {
  readonly #root: HTMLElement;
  #turn = 0;
  #subject: string | undefined;

  constructor(
    id: string,
    readonly noun: string,
  ) {
    this.#root = byId(id);
  }

  /** While it loads, what is shown stays unless it has another `subject`. */
  async load<Reply>(
    subject: string | undefined,
    get: () => Promise<Reply>,
    render: (reply: Reply) => Child[],
  ): Promise<void> {
    const focused = this.#focused();
    if (subject !== this.#subject) {
      this.show(element("p", { class: "empty loading" }, `Loading ${this.noun}…`));
    }
    const turn = ++this.#turn;
    this.#root.ariaBusy = "true";
    try {
      const reply = await get();
      if (turn !== this.#turn) return;
      this.show(...render(reply));
      this.#subject = subject;
      if (document.activeElement === document.body) document.getElementById(focused)?.focus();
    } catch (error) {
      if (turn !== this.#turn) return;
      const problem = failure(`Cannot load ${this.noun}`, error);
      problem.append(
        button(`${this.#root.id}-retry`, "Try again", () => this.load(subject, get, render)),
      );
      this.show(element("div", { role: "alert" }, problem));
    }
  }

  /** Replaces the content, keeps the keyboard's place, and drops any reply on its way. */
  show(...children: Child[]): void {
    const focused = this.#focused();
    this.#turn++;
    this.#subject = undefined;
    this.#root.ariaBusy = null;
    patch(this.#root, children);
    document.getElementById(focused)?.focus({ preventScroll: true });
  }

  #focused(): string {
    return this.#root.querySelector(":focus")?.id ?? "";
  }
}

/**
 * Leaves alone each child that is unchanged, so that a refresh costs no click, selection or scroll
 * position. Its old listeners stay too, so equal markup must mean equal behaviour.
 */
function patch(root: HTMLElement, children: Child[]): void {
  const before = [...root.children];
  const after = children.filter((child) => child instanceof Node);
  for (const [index, child] of after.entries()) {
    if (!before[index]) root.append(child);
    else if (!before[index].isEqualNode(child)) before[index].replaceWith(child);
  }
  for (const spare of before.slice(after.length)) spare.remove();
}
