import { createReceiver } from "hooksill/fetch";
import assert from "node:assert/strict";
import { test } from "node:test";
import { SECRET, standard } from "../support/deliveries.js";

// A receiver that kept the chunks would see every one of them change.
test("a receiver lets go of each chunk's buffer as it reads", async () => {
  const { headers, body } = standard({ body: "0123456789".repeat(100) });
  const [shared, bytes] = [new Uint8Array(4096), Buffer.from(body).values()];
  function pull(controller) {
    const { done, value } = bytes.next();
    if (done) controller.close();
    else controller.enqueue(shared.fill(value).subarray(0, 1));
  }
  const stream = new ReadableStream({ pull }, { highWaterMark: 0 });
  const received = [];
  const receive = createReceiver({ sender: "usher", secrets: [SECRET] }, (event) =>
    received.push(event.body),
  );
  await receive(
    new Request("https://a/", { method: "POST", headers, body: stream, duplex: "half" }),
  );
  assert.deepEqual(
    received.map(({ buffer }) => Buffer.from(buffer).toString()),
    [body],
  );
});
