// What one would write without hooksill. The edge benchmark runs beside it.

import { Webhook } from "standardwebhooks";

let webhook: Webhook | undefined;

export default {
  async fetch(request, env): Promise<Response> {
    const [body, headers] = [await request.text(), Object.fromEntries(request.headers)];
    const id = headers["webhook-id"];
    const log = (result: string) => console.log(JSON.stringify({ result, id, bytes: body.length }));
    webhook ??= new Webhook(env.SHOP_WEBHOOK_SECRET);
    try {
      webhook.verify(body, headers, { jsonParse: false });
    } catch {
      log("signature_mismatch");
      return Response.json({ error: "signature_mismatch" }, { status: 401 });
    }
    const isNew = (await env.SEEN.get(id)) === null;
    if (isNew) {
      await env.EVENTS.send({ id, body }, { contentType: "json" });
      await env.SEEN.put(id, "1", { expirationTtl: 35 * 86_400 });
    }
    log(isNew ? "accepted" : "duplicate");
    return new Response();
  },
} satisfies ExportedHandler<{ SHOP_WEBHOOK_SECRET: string; SEEN: KVNamespace; EVENTS: Queue }>;
