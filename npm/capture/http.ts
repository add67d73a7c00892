// Raw HTTP, or only its header lines. The body is all that follows the first empty line.

import { headerOf, type SavedRequest, SavedRequestError, utf8 } from "./request.js";

const REQUEST_LINE = /^([a-z]+) +(\/\S*|https?:\/\/\S+)(?: +HTTP\/[\d.]+)?$/i;

/** `head` ends before the empty line. `firstLine` is its number in the input. */
export function readHttp(head: string, firstLine: number, body?: Uint8Array): SavedRequest {
  const lines = utf8(head).trimEnd().split("\n");
  const requestLine = REQUEST_LINE.exec(lines[0].trim());
  const all: SavedRequest["headers"] = [];
  for (const [index, line] of lines.entries()) {
    if (index === 0 && (requestLine || !line)) continue;
    const header = headerOf(line.trim());
    const last = all.at(-1);
    if (header) all.push(header);
    else if (last && /^[ \t]/.test(line)) last[1] += ` ${line.trim()}`;
    // Browsers' developer tools copy a name and its value as two lines.
    else if (last?.[1] === "") last[1] = line.trim();
    else {
      throw new SavedRequestError(
        `line ${firstLine + index} is not a header of the form "name: value". ` +
          "If it is the body, put an empty line before it",
      );
    }
  }

  const value = (name: string) => all.find((header) => header[0] === name)?.[1];
  const method = (requestLine?.[1] ?? value(":method"))?.toUpperCase();
  const target = requestLine?.[2] ?? value(":path");
  const host = value(":authority") ?? value("host");
  const scheme = value(":scheme") ?? value("x-forwarded-proto")?.split(",")[0] ?? "https";
  const url = target?.startsWith("/") ? host && `${scheme}://${host}${target}` : target;
  const headers = all.filter(([name]) => !name.startsWith(":"));
  const notes = body ? framingNotes(body, value("content-length"), value("transfer-encoding")) : [];
  return { format: method ? "http" : "headers", headers, body, method, url, notes };
}

function framingNotes(body: Uint8Array, length = "", encoding = ""): string[] {
  const start = String.fromCharCode(...body.subarray(0, 12));
  if (/chunked/i.test(encoding) && /^[\da-f]+\r?\n/i.test(start)) {
    return [
      "the body seems to include its chunk sizes, which are not signed; save it without them",
    ];
  }
  if (!/^\d{1,15}$/.test(length) || Number(length) === body.length) return [];
  return [`the content-length header says ${length} bytes, but the body has ${body.length}`];
}
