// A curl command for a POSIX shell, read as curl would send it.

import { bytesOf, utf8 } from "./bytes.js";
import { type Capture, CaptureError, headerOf, MAX_HEAD_BYTES, tooLarge } from "./capture.js";
import { shellWords } from "./shell-words.js";

const DATA = /^(?:-d|--data(?:-raw|-binary|-ascii)?|--json)$/;
const BUILT_BODY = /^(?:-[FT]|--form(?:-string)?|--data-urlencode|--upload-file)$/;
/** Other options whose value must not be taken for the URL. */
const TAKES_VALUE =
  /^(?:-[HXAbceEmouwx]|--(?:header|request|url|user(?:-agent)?|cookie(?:-jar)?|referer|output|proxy|max-time|connect-timeout|retry|resolve|write-out|cacert|cert|key))$/;

const COMMAND = /^(?:\$ +)?(?=curl(?:\.exe)?\s)/im;

/** Each command that starts a line. */
export function readCurl(text: string): Capture[] {
  if (text.length > MAX_HEAD_BYTES) throw tooLarge("a curl command", MAX_HEAD_BYTES);
  const captures: Capture[] = [];
  for (let rest = text, found; (found = COMMAND.exec(rest));) {
    const command = rest.slice(found.index + found[0].length);
    if (/^\S+ +\^"|^[^\n']*[ "][\^`]\r?\n/.test(command)) {
      throw new CaptureError(
        'a curl command that is quoted for Windows cannot be read. Use "Copy as cURL (bash)"',
      );
    }
    const { words, end } = shellWords(command);
    captures.push(requestOf(words.slice(1)));
    rest = command.slice(end);
  }
  return captures;
}

function requestOf(words: string[]): Capture {
  const request: Capture = { format: "curl", headers: [] };
  const data: string[] = [];
  for (const [option, value] of options(words)) {
    if (BUILT_BODY.test(option)) {
      throw new CaptureError(`with ${option}, curl builds the body. Give the body that arrived`);
    } else if (DATA.test(option)) {
      if (option !== "--data-raw") refuseFile(option, value, "body");
      data.push(value);
    } else if (option === "-H" || option === "--header") {
      refuseFile(option, value, "headers");
      const header = headerOf(utf8(value));
      if (header) request.headers.push(header);
    } else if (option === "-X" || option === "--request") request.method = value.toUpperCase();
    else if (option === "--url") request.url ??= utf8(value);
  }
  if (data.length > 0) request.body = bytesOf(data.join("&"));
  // Without data, the body may be given apart, and then the method is not curl's GET.
  if (data.length > 0) request.method ??= "POST";
  return request;
}

/** Each option that has a value. A word on its own is a `--url`. */
function* options(words: string[]): Generator<[option: string, value: string]> {
  for (let at = 0; at < words.length; at++) {
    const word = words[at];
    // Short options run together, and the last may have its value attached: -sXPOST.
    const short = /^-[fgikLNsSv]*([^-])([^]*)$/.exec(word);
    const option = short ? `-${short[1]}` : word;
    if (!word.startsWith("-")) yield ["--url", word];
    else if ([DATA, BUILT_BODY, TAKES_VALUE].some((kind) => kind.test(option))) {
      const value = short?.[2] || words[++at];
      if (value === undefined) throw new CaptureError(`curl's ${option} has no value`);
      yield [option, value];
    }
  }
}

function refuseFile(option: string, value: string, what: string): void {
  if (!value.startsWith("@")) return;
  throw new CaptureError(
    `curl's ${option} @… reads the ${what} from a file. Remove that option, and give the file's content separately`,
  );
}
