// Takes off what a log, a terminal or a chat put around the text.

const FENCED = /^[ \t]*(`{3,}|~{3,})[\w-]*[ \t]*\r?\n([^]*?)(?:^[ \t]*\1[ \t]*\r?$|$(?![^]))/gm;
// oxlint-disable-next-line no-control-regex
const COLOUR = /\x1b\[[\d;]*m/g;
const MARKED_REQUEST = /^(.{0,200}?)\b((?:POST|GET|PUT|PATCH|DELETE) \S+ HTTP\/[\d.]+)[ \t]*\r?$/m;
/** As .NET prints an entry of a dictionary. */
const PAIR = /^\[([\w-]{1,100}), (.*)\](?=\r?$)/gm;
const MOST_WORDS = 100;

export function unwrapped(text: string): string {
  const blocks = Array.from(text.matchAll(FENCED), (block) => block[2]);
  // The empty line is for headers in one block and the body in the next.
  const plain = (blocks.length > 0 ? blocks.join("\n") : text).replace(COLOUR, "");
  // JSON in a cell of a CSV file.
  if (/(?:^|,)"\{""/m.test(plain)) return plain.replaceAll('""', '"');
  return withoutMarks(plain) ?? withoutSharedPrefix(ofOneService(plain).replace(PAIR, "$1: $2"));
}

/** Of a log that several services share, the lines of the one that printed a signature. */
function ofOneService(text: string): string {
  const name = /^([\w.-]{1,100} +\|).{0,200}?(?:signature|hmac)/im.exec(text)?.[1];
  if (!name) return text;
  const lines = text.split("\n").filter((line) => line.trim());
  const isShared = lines.every((line) => /^[\w.-]+ +\|(?![^]*\|\s*$)/.test(line));
  const own = isShared && lines.filter((line) => line.startsWith(name));
  return own && own.length > 1 ? `${own.join("\n")}\n` : text;
}

/** A prefix, in which times and counters may change from line to line. */
function shapeOf(prefix: string): string {
  return prefix.replace(/\d+|\W/g, (part) => (/\d/.test(part) ? "\\d+" : `\\${part}`));
}

/** The lines that are marked as a request line is, such as those after `>` in `curl -v`. */
function withoutMarks(text: string): string | undefined {
  const found = MARKED_REQUEST.exec(text);
  if (!found) return undefined;
  const [whole, prefix, line] = found;
  const mark = prefix.trimEnd();
  const marked = new RegExp(`^${shapeOf(mark)}(?:${prefix.slice(mark.length)}|[ \\t]*(?=\\r?$))`);
  const after = text.slice(found.index + whole.length + 1);
  // A message that is logged in one call has the prefix on its first line alone.
  if (!prefix || !marked.test(after.split("\n", 1)[0])) return `${line}\n${after}`;
  const lines = text
    .slice(found.index)
    .split("\n")
    .filter((line) => marked.test(line));
  return `${lines.map((line) => line.replace(marked, "")).join("\n")}\n`;
}

function withoutSharedPrefix(text: string): string {
  let lines = text.split("\n");
  for (let words = 0; words < MOST_WORDS; words++) {
    const filled = lines.filter((line) => line.trim());
    const word = /^(?:[ \t]|[^\s{}"']{1,200}(?=\s|$))/.exec(filled[0] ?? "")?.[0];
    if (!word || filled.length < 2) break;
    const shared = new RegExp(`^${shapeOf(word)}${word.trim() && "(?=\\s|$)"}`);
    if (!filled.every((line) => shared.test(line))) break;
    lines = lines.map((line) => line.replace(shared, ""));
  }
  return lines.join("\n");
}
