// What the page says in place of a verdict.

import { type Diagnosis, isSettled } from "../../npm/diagnose/index.js";
import type { KeyAddress } from "../../npm/verify/wasm/from-rust.js";
import { byId } from "../shared/dom.js";
import { banner } from "../shared/verdict.js";
import type { Job, Outcome } from "./job.js";
import { summaries } from "./sender-field.js";

const waiting = (what: string, detail: string) => banner("neutral", `Waiting for ${what}`, detail);

export function whatIsMissing(job: Job, outcome: Outcome): HTMLElement | undefined {
  const { found, read, keyAddress } = outcome;
  const { secrets, endpointId } = job.options;
  const known = summaries.get(found.sender ?? "");
  if (job.request.length + outcome.body.length === 0) {
    return waiting("a delivery", "Paste a request, or try one of the examples.");
  }
  if (found.authentic) return undefined;
  if (read.headers.length === 0 && (found.code === "missing_header" || !found.sender)) {
    return waiting("the headers", "No headers were found. Paste them above the body.");
  }
  if (read.bodyBytes === undefined) {
    return waiting("the body", "No body was found in the request. Paste it into Body.");
  }
  if (known?.endpoint && !endpointId && !found.description) {
    byId<HTMLDetailsElement>("more").open = true;
    const detail = `${known.title} signs for all its customers alike. Enter ${known.endpoint}.`;
    return waiting("the endpoint id", detail);
  }
  if (found.code === "key_unavailable" && keyAddress) {
    return waiting("the sender’s key", whereToGet(keyAddress));
  }
  if (secrets?.some(Boolean) || known?.needsSecret === false || found.code === "invalid_scheme") {
    return undefined;
  }
  const use = isUnrecognized(job, found) ? ", and the page tries the common schemes with it" : "";
  return waiting("the secret", `Enter the signing secret${use}. It stays in this tab.`);
}

function whereToGet({ url, id, needsApiKey }: KeyAddress): string {
  const key = id && !url.includes(id) ? `the key \`${id.slice(0, 200)}\`` : "it";
  return (
    `This page fetches nothing. Get ${key} from \`${url}\`${needsApiKey ? " with your API key" : ""}, ` +
    "and paste the whole reply as the secret. Or run `hooksill verify`, which fetches it."
  );
}

export function isUnrecognized({ options }: Job, found: Diagnosis): boolean {
  const isGuess = !options.sender && found.guessed !== false;
  return isGuess && !isSettled(found) && found.code !== "claim_mismatch";
}

export const unrecognized = (): HTMLElement =>
  banner(
    "bad",
    "Sender not recognized",
    "Nothing in the request names a built-in sender, and no common scheme matches with this " +
      "secret. Check the secret and the body, or choose or describe the sender.",
  );
