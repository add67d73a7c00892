// What `init` writes and says.

import { ADMIN_TOKEN, VERIFY_TOKEN, WEBHOOK_SECRET } from "../verify/wasm/from-rust.js";
import { secretName, type Source } from "./rules.js";
import { needsVerifyToken } from "./dev-secrets.js";
import { table } from "./terminal.js";

export const ENTRY = "worker.js";
export const PAGES = "public";
export const IGNORED = [".dev.vars*", ".wrangler/", "node_modules/"];
export const ENTRY_TEXT = 'export { default, Ledger } from "hooksill/worker";\n';
export const PACKAGE_TEXT = '{\n  "private": true,\n  "type": "module"\n}\n';

const NO_KV = `# There is no KV: the ledger stops duplicates, and KV beside it costs more than it saves.
# A source with dedupe = "kv", which uses no ledger, needs it:
# [[kv_namespaces]]
# binding = "SEEN"`;
const KV_FOR_NOTION = `# Notion's first request leaves its secret here. Remove this once that is set: the ledger stops
# duplicates, and KV beside it costs more than it saves.
[[kv_namespaces]]
binding = "SEEN"`;

export function wranglerToml(worker: string, sources: Source[]): string {
  const tables = sources.map(({ name, sender }) => `[vars.SOURCES.${name}]\nsender = "${sender}"`);
  return `name = "${worker}"
main = "${ENTRY}"
compatibility_date = "2026-12-01"

# One table for each endpoint: POST /hooks/<name>, with the secret <NAME>_WEBHOOK_SECRET.
${tables.join("\n\n")}

${sources.some(({ sender }) => sender === "notion") ? KV_FOR_NOTION : NO_KV}

# The first deploy creates the queue.
[[queues.producers]]
binding = "EVENTS"
queue = "${worker}-events"

[[durable_objects.bindings]]
name = "LEDGER"
class_name = "Ledger"

[[migrations]]
tag = "v1"
new_sqlite_classes = ["Ledger"]

# Backs up the ledgers' alarms, and prunes them.
[triggers]
crons = ["*/15 * * * *"]

[observability]
enabled = true

# The signature checker, at /, and the console, at /console.
[assets]
directory = "${PAGES}"
run_worker_first = ["/hooks/*", "/bodies/*", "/admin/*"]
`;
}

export function nextSteps(worker: string, sources: Source[]): string {
  const [{ name: first }] = sources;
  const origin = `https://${worker}.<your-subdomain>.workers.dev`;
  const put = (name: string, what: string) => [`npx wrangler secret put ${name}`, `# ${what}`];
  const secrets = sources.flatMap((source) => [
    put(
      secretName(source.name, WEBHOOK_SECRET),
      source.sender === "notion" ? "last: notion sends it to the URL" : `from ${source.sender}`,
    ),
    ...(needsVerifyToken(source)
      ? [put(secretName(source.name, VERIFY_TOKEN), "you choose it")]
      : []),
  ]);
  const trial = [
    ["npm install wrangler", "# and hooksill, if it is not installed here yet"],
    ["npx wrangler dev"],
    [`npx hooksill send ${first}`, "# in another terminal"],
    [`npx hooksill events ${first}`, "# or open http://localhost:8787/console"],
  ];
  const deploy = [
    ["npx wrangler deploy"],
    ...secrets,
    put(ADMIN_TOKEN, "from `openssl rand -hex 32`"),
  ];
  return `1. Try it here:
${table(trial, "     ")}

2. Deploy it. The secrets in .dev.vars are made up, and stay on this machine:
${table(deploy, "     ")}

3. Register each URL with its sender:
${table(
  sources.map(({ name }) => [name, `${origin}/hooks/${name}`]),
  "     ",
)}

4. Consume the events. They go to the queue ${worker}-events, which nothing reads yet, and a queue
   drops what stays unread. Either copy the consumer in node_modules/hooksill/docs/cli.md, or have
   them posted to your application: add forward = "https://…" to the source, and put the secret
   FORWARD_SECRET. To try such a handler on this machine:
     npx hooksill replay ${first} 1 --to http://localhost:3000/webhooks`;
}
