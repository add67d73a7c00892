// Your side of the queue. An event can come more than once: dedupe on `envelope.idempotencyKey`.

import { type Envelope, readBody } from "hooksill/consumer";

export default {
  async queue(batch, env): Promise<void> {
    for (const message of batch.messages) {
      const { source, id, type } = message.body;
      const body = await readBody(message.body, env.HOOKSILL);
      console.log(JSON.stringify({ consumed: source, id, type, bytes: body.length }));
      message.ack();
    }
  },
} satisfies ExportedHandler<{ HOOKSILL: Fetcher }, Envelope>;
