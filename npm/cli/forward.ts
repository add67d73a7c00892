// Posts a stored event to an application on this machine, as the Worker would forward it.

import { randomBytes } from "node:crypto";
import { DEFAULT_DESTINATION } from "../verify/wasm/from-rust.js";
import { tools } from "../verify/wasm/tools.js";
import type { EventDetail } from "./admin.js";
import { Failure } from "./command.js";
import { parseUrl, type Reply, request } from "./http.js";
import { type Project, requireSecret } from "./project.js";
import { forwardSecretNames, isLoopback } from "./rules.js";

export function localForwarder(
  project: Project,
  to: string,
  {
    source,
    destination = DEFAULT_DESTINATION,
    asNew,
  }: { source: string; destination?: unknown; asNew: boolean },
): (event: EventDetail, body: Buffer<ArrayBuffer>) => Promise<Reply> {
  const url = parseUrl(to, "--to");
  if (!isLoopback(url)) throw new Failure("--to must be on this machine, such as localhost");
  const secret = requireSecret(project, ...forwardSecretNames(source));

  return (event, body) => {
    const idempotencyKey = asNew ? `${event.key}-${randomBytes(16).toString("hex")}` : event.key;
    const envelope = JSON.stringify({
      ...event,
      idempotencyKey,
      source,
      destination,
      origin: "replay",
    });
    const headers = tools((core) => core.forwardHeaders(secret, envelope, body, Date.now()));
    return request(url, { method: "POST", headers: JSON.parse(headers), body });
  };
}
