// What was given beside what was signed, with the changes marked.

import { diffArrays } from "diff";
import { type Child, element } from "../shared/dom.js";
import { codeBlock, visible } from "../shared/visible.js";

/** The comparison is quadratic, so it covers a window that opens just before the first change. */
const WINDOW = 800;
const CONTEXT = 120;
/** An escape, a word or one character: what changes as a whole. Single letters match by chance. */
const TOKEN =
  /\\ud[89ab]..\\ud[c-f]..|\\u[\da-f]{4}|\\[^]|%[c-f][\da-f](?:%[89ab][\da-f])+|%[\da-f]{2}|[a-z\d]{1,40}|[^]/giu;

const isSpace = (token: string) => " \t\r\n".includes(token);

export function difference(what: string, given: string, signed: string): Child[] {
  let same = 0;
  while (same < given.length && given[same] === signed[same]) same++;
  const start = Math.max(0, same - CONTEXT);
  const [before, after] = levelWindows(given.slice(start), signed.slice(start));
  const changes = diffArrays(before, after).map((it) => ({ ...it, text: it.value.join("") }));
  const isCut =
    start + before.join("").length < given.length || start + after.join("").length < signed.length;
  // What one window has at its end, the other may have just past it.
  if (isCut) while (changes.length > 2 && isChanged(changes.at(-1))) changes.pop();

  const side = (tag: "del" | "ins", tone: string, without: "added" | "removed") =>
    codeBlock(
      start > 0 && "… ",
      ...changes
        .filter((change) => !change[without])
        .flatMap((change) =>
          isChanged(change)
            ? element(tag, { class: tone }, ...visible(change.text, { spaces: true }))
            : visible(change.text),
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

/** The tokens of each text up to the same place in its content, however that is indented. */
function levelWindows(...texts: string[]): string[][] {
  const windows = texts.map((text) => text.slice(0, WINDOW).match(TOKEN) ?? []);
  const contents = windows.map((tokens) => tokens.flatMap((it, at) => (isSpace(it) ? [] : at)));
  // The last token of a window may be cut in two.
  const level = Math.min(
    ...texts.map((text, at) => (text.length > WINDOW ? contents[at].length - 2 : Infinity)),
  );
  return windows.map((tokens, at) => tokens.slice(0, contents[at][level]));
}

function isChanged(change?: { added: boolean; removed: boolean }): boolean {
  return !!(change?.added || change?.removed);
}
