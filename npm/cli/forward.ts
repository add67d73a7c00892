// Posts a stored event to an application on this machine, as the Worker would forward it.

import { tools } from "../verify/wasm/tools.js";
import type { EventDetail } from "./admin.js";
import { Failure } from "./command.js";
import { parseUrl, type Reply, request } from "./http.js";
import { type Project, requireSecret } from "./project.js";
import { forwardSecretNames, isLoopback } from "./rules.js";

export function localForwarder(
  project: Project,
  source: string,
  to: string,
): (event: EventDetail, body: Buffer<ArrayBuffer>) => Promise<Reply> {
  const url = parseUrl(to, "--to");
  if (!isLoopback(url)) throw new Failure("--to must be on this machine, such as localhost");
  const secret = requireSecret(project, ...forwardSecretNames(source));

  return (event, body) => {
    const envelope = JSON.stringify({ ...event, source, origin: "replay" });
    const headers = tools((core) => core.forwardHeaders(secret, envelope, body, Date.now()));
    return request(url, { method: "POST", headers: JSON.parse(headers), body });
  };
}
