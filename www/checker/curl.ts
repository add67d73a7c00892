// Writes a delivery as a command for a POSIX shell.

import { quote } from "shlex";
import { contentType } from "../../npm/shared/words.js";

export function curlCommand(url: string, headers: Record<string, string>, body: string): string {
  if (body.includes("\0")) throw new Error("a shell command cannot hold the NUL in this body");
  const typed = { "content-type": contentType(body), ...headers };
  return [
    // Without --globoff, curl expands brackets and braces in a URL.
    `curl -i ${/[[\]{}]/.test(url) ? "--globoff " : ""}${quote(url)}`,
    ...Object.entries(typed).map(([name, value]) => `-H ${quote(`${name}: ${value}`)}`),
    // Unlike --data, this does not read a file when the body starts with @.
    `--data-raw ${quote(body)}`,
  ].join(" \\\n  ");
}
