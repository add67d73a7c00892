// Reads a request as people paste or save it. The body is never trimmed, decoded or repaired.

import { readCurl } from "./curl.js";
import { readHttp } from "./http.js";
import { readJson } from "./json.js";
import { byteString, encoder, type SavedRequest, SavedRequestError, utf8 } from "./request.js";

export { type SavedRequest, SavedRequestError };

export const MAX_SAVED_BYTES = 32 * 1024 * 1024;
/** For what has to be parsed: a curl command, JSON, or the headers of raw HTTP. */
export const MAX_PARSED_BYTES = 1024 * 1024;

/** Reads raw HTTP, a curl command, a header list or JSON. Throws a `SavedRequestError`. */
export function parseSavedRequest(input: string | Uint8Array): SavedRequest {
  const bytes = typeof input === "string" ? encoder.encode(input) : input;
  if (bytes.length > MAX_SAVED_BYTES) throw tooLarge("the request", MAX_SAVED_BYTES);
  const opening = byteString(bytes.subarray(0, MAX_PARSED_BYTES));
  if (/^(?:\xff\xfe|\xfe\xff)/.test(opening)) {
    throw new SavedRequestError(
      "the request is saved as UTF-16. Save it as the bytes that arrived",
    );
  }
  // A byte order mark, blank lines and a shell's prompt.
  const lead = /^(?:\xef\xbb\xbf)?[ \t\r\n]*(?:\$ +)?/.exec(opening)?.[0] ?? "";
  const text = opening.slice(lead.length);
  const isCut = bytes.length > MAX_PARSED_BYTES;

  if (/^(?:[[{]|curl(?:\.exe)?\s)/i.test(text)) {
    if (isCut) throw tooLarge("a curl command or JSON", MAX_PARSED_BYTES);
    return /^[[{]/.test(text) ? readJson(utf8(text)) : readCurl(text);
  }
  const gap = /\n[ \t]*\r?\n/.exec(text);
  if (isCut && !gap) throw tooLarge("the list of headers", MAX_PARSED_BYTES);
  const body = gap ? bytes.subarray(lead.length + gap.index + gap[0].length) : undefined;
  return readHttp(text.slice(0, gap?.index), lead.split("\n").length, body);
}

function tooLarge(what: string, limit: number): SavedRequestError {
  return new SavedRequestError(`${what} is over the limit of ${limit >> 20} MiB`);
}
