import { bodyBytes, type Delivery, forEachHeader } from "../delivery.js";
import { settingsJson, type VerifierOptions } from "../settings.js";

/** A delivery and what to verify it with, as the core's tools take them. */
export function caseOf(
  options: Partial<VerifierOptions> & Delivery,
): [settings: string, body: Uint8Array] {
  const headers: [string, string][] = [];
  forEachHeader(options.headers, (name, value) => {
    for (const one of [value ?? []].flat()) headers.push([String(name), String(one)]);
  });
  const { url, method, body } = options;
  return [settingsJson(options, { headers, url, method }), bodyBytes(body)];
}
