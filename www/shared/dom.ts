// Strings become text nodes here, and the pages' policy forbids every way of parsing one as markup.

export type Child = Node | string | false | undefined;
export type Tone = "good" | "warn" | "bad" | "neutral";

const present = (children: Child[]) => children.filter((child): child is Node | string => !!child);

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...present(children));
  return made;
}

export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren(...present(children));
}

export function byId<Found extends HTMLElement = HTMLElement>(id: string): Found {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found as Found;
}

export const field = byId<HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement>;

export function onClick(id: string, act: () => void): void {
  byId(id).addEventListener("click", act);
}

/** Makes a button copy `text()`, and say whether it could. */
export function copies(id: string, text: () => string): void {
  const button = byId(id);
  const label = button.textContent;
  onClick(id, async () => {
    try {
      await navigator.clipboard.writeText(text());
      button.textContent = "Copied";
    } catch {
      button.textContent = "Select it to copy";
    }
    setTimeout(() => (button.textContent = label), 2000);
  });
}

/** Secrets are in text areas, since an `<input>` drops the pasted newline that may be the fault. */
export function reveals(id: string, ...secretIds: string[]): void {
  for (const secret of secretIds.map(byId)) {
    onClick(id, () => (byId(id).textContent = secret.classList.toggle("masked") ? "Show" : "Hide"));
    secret.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
  }
}
