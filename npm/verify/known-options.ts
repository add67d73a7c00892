// A misspelt `dedupe` or `tolerance` is not safe to ignore.

import { closestMatch } from "./packages.js";

/** Other text may be a secret in the wrong place, and is not repeated. */
const LIKE_A_NAME = /^[a-z_-]{1,24}\d?$/i;

/** Throws a `TypeError` for the first name in `options` that is not among `known`. */
export function refuseUnknown(options: object, known: readonly string[]): void {
  const name = Object.keys(options).find((given) => !known.includes(given));
  if (name === undefined) return;
  const all = `The options are ${known.join(", ")}`;
  if (!LIKE_A_NAME.test(name)) throw new TypeError(`an option has an unknown name. ${all}`);
  const nearest = closestMatch(name, known);
  throw new TypeError(`there is no option \`${name}\`; the nearest is \`${nearest}\`. ${all}`);
}
