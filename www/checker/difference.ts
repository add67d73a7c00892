// What was given beside what was signed, with the changes marked.

import { diffChars } from "diff";
import { type Child, element } from "../shared/dom.js";
import { codeBlock, visible } from "../shared/visible.js";

/** The comparison is quadratic, so it covers a window that opens just before the first change. */
const WINDOW = 800;
const CONTEXT = 120;

export function difference(what: string, given: string, signed: string): Child[] {
  let same = 0;
  while (same < given.length && given[same] === signed[same]) same++;
  const start = Math.max(0, same - CONTEXT);
  const changes = diffChars(
    given.slice(start, start + WINDOW),
    signed.slice(start, start + WINDOW),
  );
  const isCut = Math.max(given.length, signed.length) > start + WINDOW;
  // The window ends at different places in the two texts, which is no real change.
  if (isCut) while (changes.length > 2 && isChanged(changes.at(-1))) changes.pop();

  const side = (tag: "del" | "ins", tone: string, without: "added" | "removed") =>
    codeBlock(
      start > 0 && "… ",
      ...changes
        .filter((change) => !change[without])
        .flatMap((change) =>
          isChanged(change)
            ? element(tag, { class: tone }, ...visible(change.value, { spaces: true }))
            : visible(change.value),
        ),
      isCut && " …",
    );
  return [
    element("h3", {}, `${what} you gave`),
    side("del", "bad", "added"),
    element("h3", {}, `${what} that was signed`),
    side("ins", "good", "removed"),
  ];
}

function isChanged(change?: { added: boolean; removed: boolean }): boolean {
  return !!(change?.added || change?.removed);
}
