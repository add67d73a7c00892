// Keys in the forms that OpenSSL writes, and settings with white space around them.

import { createVerifier, sign } from "hooksill";
import assert from "node:assert/strict";
import { generateKeyPairSync, verify } from "node:crypto";
import { test } from "node:test";

const pairOn = (namedCurve) => generateKeyPairSync("ec", { namedCurve });
const pem = (key, type) => key.export({ format: "pem", type });
const sender = "sendgrid";

test("a P-256 key signs in PKCS #8 and in SEC 1", () => {
  const { publicKey, privateKey } = pairOn("P-256");
  const verifier = createVerifier({ sender, secrets: [pem(publicKey, "spki")] });
  for (const type of ["pkcs8", "sec1"]) {
    const delivery = sign({ sender, secret: pem(privateKey, type), body: "[]" });
    const [time, signature] = ["timestamp", "signature"].map(
      (name) => delivery.headers[`x-twilio-email-event-webhook-${name}`],
    );
    assert.ok(verify("sha256", `${time}[]`, publicKey, Buffer.from(signature, "base64")));
    assert.equal(verifier.verify(delivery).secretIndex, 0);
  }
});

test("a key of another curve, or the wrong half of a pair, is refused", () => {
  const [p256, other] = [pairOn("P-256"), pairOn("secp256k1")];
  const refused = { code: "invalid_secret" };
  for (const secret of [pem(other.publicKey, "spki"), pem(p256.privateKey, "pkcs8")]) {
    assert.throws(() => createVerifier({ sender, secrets: [secret] }), refused);
  }
  for (const secret of [
    pem(other.privateKey, "pkcs8"),
    pem(other.privateKey, "sec1"),
    pem(p256.publicKey, "spki"),
  ]) {
    assert.throws(() => sign({ sender, secret, body: "[]" }), refused);
  }
});

test("an endpoint id is the same with white space around it", () => {
  const { x, d } = generateKeyPairSync("ed25519").privateKey.export({ format: "jwk" });
  const signed = (endpointId) =>
    sign({ sender: "standard", secret: `whsk_${d}`, body: "{}", id: "e1", timestamp, endpointId });
  const timestamp = new Date();
  assert.deepEqual(signed(" ep_1\n"), signed("ep_1"));
  const options = { sender: "standard", secrets: [`whpk_${x}`], endpointId: "ep_1\r\n" };
  assert.equal(createVerifier(options).verify(signed("ep_1")).id, "e1");
});
