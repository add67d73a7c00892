import { createVerifier } from "hooksill";
import assert from "node:assert/strict";
import { test } from "node:test";
import { feeder, SECRET } from "../support/deliveries.js";

const FEEDER = {
  signature: { header: "X-Feeder-Signature", prefix: "sha256=" },
  encoding: "hex",
  signed: "{body}",
  id: { body: "/message_id" },
};

test("a sender can be described, or made from another", () => {
  const delivery = feeder('{"message_id":"m1","kind":"k"}');
  const found = (sender) => createVerifier({ sender, secrets: [SECRET] }).verify(delivery);
  assert.equal(found(FEEDER).id, "m1");
  const { id, type } = found({ extends: "feeder", id: false, type: { body: "/kind" } });
  assert.deepEqual([id, type], [undefined, "k"]);
});

test("a wrong description is refused, with the field and the fix", () => {
  const echo = { when: { query: "c" }, echo: { query: "c" } };
  for (const [changes, message] of [
    [{ signed: "{id}" }, /`sender.signed` leaves the body unsigned.*body_signed = false/],
    [{ signed: "{bodyy}" }, /`sender.signed` has no placeholder {bodyy}/],
    [{ signed: "{timestamp}.{body}" }, /`sender.signed` uses {timestamp}, so set `timestamp`/],
    [{ timestamp: { header: "x-time" } }, /`sender.timestamp` is not signed/],
    [{ tolerance: 5 }, /`sender.tolerance` needs a `timestamp`/],
    [{ encoding: undefined }, /`sender.encoding` is needed/],
    [{ algorithm: "md5" }, /`sender.algorithm` must be one of "hmac-sha256"/],
    [{ algorithm: "token" }, /`sender.signed` leaves the body unsigned/],
    [{ key: "whpk" }, /`sender.key` is a public key/],
    [{ signature: "x-signature" }, /`sender.signature` must be a table/],
    [{ signature: { header: "x: y" } }, /`sender.signature.header` must be a header's name/],
    [{ id: { body: "data.id" } }, /`sender.id.body` must be a JSON pointer/],
    [{ header: "x" }, /`sender.header` is not a known key/],
    [{ extends: "nobody" }, /`sender.extends` .*"nobody"/],
    [{ variants: [{ signed: "text" }] }, /`sender.variants.signed` leaves the body unsigned/],
    [{ success: { status: 302 } }, /`sender.success.status` .* 200 to 204/],
    [
      { handshakes: [{ ...echo, reply: "{echo_hmac}" }] },
      /`sender.handshakes.reply` would sign any text/,
    ],
  ]) {
    assert.throws(() => createVerifier({ sender: { ...FEEDER, ...changes }, secrets: [SECRET] }), {
      code: "invalid_scheme",
      message,
    });
  }
});
