// A misspelt option would be ignored without a word. It stays a warning: programs may pass extras.

/** One object often serves several functions, so these pass unless they look like a slip. */
const SHARED = (
  "sender secret secrets tolerance endpointId apiKey fetch body headers url method now id timestamp " +
  "maxBodyBytes maxHandlerSeconds verifyToken onSecretOffered dedupe source onError onRejected"
).split(" ");

const warned = new Set<string>();
/** Shared names that a list has passed. A verifier may be made for each request. */
const passed = new Set<string>();

/** Warns once of each name in `options` that is not among `known`. */
export function warnOfUnknown(options: object, known: readonly string[]): void {
  for (const name of Object.keys(options)) {
    if (known.includes(name) || warned.has(name) || warned.size >= 100) continue;
    // Other text may be a secret in the wrong place.
    if (!/^[a-z_-]{1,24}\d?$/i.test(name)) continue;
    const pair = `${name} ${known}`;
    if (passed.has(pair)) continue;
    const edits = known.map((other) => distance(name.toLowerCase(), other.toLowerCase()));
    const fewest = Math.min(...edits);
    const nearest = known[edits.indexOf(fewest)];
    const isSlip = fewest <= nearest.length / 3 || name.startsWith(nearest);
    if (!isSlip && SHARED.includes(name)) {
      passed.add(pair);
      continue;
    }
    warned.add(name);
    const fix = isSlip ? `did you mean \`${nearest}\`?` : `the options are ${known.join(", ")}`;
    console.warn(`hooksill: the option \`${name}\` is ignored; ${fix}`);
  }
}

function distance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, at) => at);
  for (const letter of a) {
    const above = row;
    row = [above[0] + 1];
    for (const [at, other] of [...b].entries())
      row.push(Math.min(row[at] + 1, above[at + 1] + 1, above[at] + Number(letter !== other)));
  }
  return row[b.length];
}
