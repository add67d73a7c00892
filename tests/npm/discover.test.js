import { createVerifier } from "hooksill";
import assert from "node:assert/strict";
import { createHash, createHmac, generateKeyPairSync, sign } from "node:crypto";
import { test } from "node:test";
import { parse } from "smol-toml";
import { DELIVERIES } from "../support/senders.js";
import { importSource } from "../support/source.js";

const { diagnose, asToml } = await importSource(
  "npm/diagnose/index.ts",
  "npm/diagnose/description.ts",
);

const [URL, TIME, ISO] = ["https://shop.example/in", "1800000000", "2027-01-15T08:00:00Z"];
const KEY = Buffer.from("a made-up key of thirty-two byte");
const TEXT = KEY.toString();
const mac = (text, hash = "sha256", encoding = "hex") =>
  createHmac(hash, KEY).update(text).digest(encoding);
const pem = ({ publicKey }) => publicKey.export({ type: "spki", format: "pem" });
const [ED, EC] = [
  generateKeyPairSync("ed25519"),
  generateKeyPairSync("ec", { namedCurve: "P-256" }),
];
const signed = (hash, text, { privateKey }) =>
  sign(hash, Buffer.from(text), privateKey).toString("base64");

/** A secret, and the headers for a body. */
const SCHEMES = [
  [TEXT, (body) => ({ "x-acme-check": mac(body) })],
  [TEXT, (body) => ({ "x-signature": `hmac-sha512=${mac(body, "sha512", "base64url")}` })],
  [TEXT, (body) => ({ authorization: `HMAC ${mac(body, "sha1", "base64")}` })],
  [KEY.toString("hex"), (body) => ({ "acme-sig": mac(body, "sha384") })],
  [KEY.toString("base64"), (body) => ({ "acme-sig": `ts=${TIME};h1=${mac(`${TIME}:${body}`)}` })],
  [TEXT, (body) => ({ "acme-sig": `${TIME}000.${mac(`${TIME}000.${body}`)}` })],
  [TEXT, (body) => ({ "acme-sig": `v7=${mac(`v7:${TIME}:${body}`)}`, "acme-time": TIME })],
  [TEXT, (body) => ({ "acme-sig": mac(body + ISO), "acme-time": ISO, "acme-retry-at": TIME })],
  [TEXT, (body) => ({ "acme-sig": `keyId="a",signature="${mac(body, "sha256", "base64")}"` })],
  [TEXT, (body) => ({ "acme-sig": mac(`POST\n${URL}\n${body}\n${TIME}`), "acme-time": TIME })],
  [
    TEXT,
    (body) => ({
      "acme-sig": createHash("sha256")
        .update(body + TEXT)
        .digest("hex"),
    }),
  ],
  [
    `whsec_${KEY.toString("base64")}`,
    (body) => ({
      "acme-id": "e1",
      "acme-timestamp": TIME,
      "acme-signature": `v1,${mac("old", "sha256", "base64")} v1,${mac(`e1.${TIME}.${body}`, "sha256", "base64")}`,
    }),
  ],
  [pem(ED), (body) => ({ "acme-sig": signed(null, `${TIME}|${body}`, ED), "acme-time": TIME })],
  [pem(EC), (body) => ({ "acme-sig": signed("sha256", body, EC) })],
  [TEXT.replaceAll(" ", "-"), () => ({ "x-acme-token": `Key ${TEXT.replaceAll(" ", "-")}` })],
];
const NOISE = {
  "x-request-id": "ab".repeat(16),
  "content-type": "application/json",
  etag: mac(""),
};

const request = (headersFor, body) => ({
  headers: { ...NOISE, ...headersFor(body) },
  body,
  url: URL,
});
const senderIn = (toml) => Object.values(parse(toml).vars.SOURCES)[0].sender;

test("the TOML for an unknown sender verifies its other deliveries", () => {
  for (const [secret, headersFor] of SCHEMES) {
    const found = diagnose({ secrets: [secret], ...request(headersFor, '{"n":1}') });
    assert.ok(found.valid && found.description, `${headersFor}`);
    const toml = asToml(found.description);
    assert.ok(!toml.includes(secret));
    const verifier = createVerifier({ sender: senderIn(toml), secrets: [secret] });
    assert.equal(verifier.verify(request(headersFor, '{"n":2}')).json().n, 2);
  }
});

test("no scheme is offered for a wrong secret or another body", () => {
  for (const [secret, headersFor] of SCHEMES.slice(0, 7)) {
    const given = { secrets: [secret], ...request(headersFor, '{"n":1}') };
    assert.equal(diagnose({ ...given, secrets: ["abcd"] }).description, undefined);
    assert.equal(diagnose({ ...given, body: '{"n":2}' }).description, undefined);
  }
});

test("a scheme is found through everyday accidents, which are still named", () => {
  const given = {
    secrets: [`${TEXT}\n`],
    ...request(SCHEMES[5][1], '{"n":1}'),
    body: '{ "n": 1 }',
  };
  const { valid, description, causes } = diagnose(given);
  assert.deepEqual(
    [valid, description.signed, causes.map(({ code }) => code)],
    [false, "{timestamp}.{body}", ["body_reserialized", "secret_whitespace"]],
  );
});

test("a sender that was chosen keeps its verdict, and a known one needs no description", () => {
  const given = { secrets: [TEXT], ...request(SCHEMES[0][1], "{}") };
  const { code, description } = diagnose({ ...given, sender: "stripe" });
  assert.deepEqual([code, description.signature], ["missing_header", { header: "x-acme-check" }]);
  const { secret, ...stripe } = DELIVERIES.stripe;
  assert.equal(diagnose({ ...stripe, secrets: [secret] }).description, undefined);
});

test("a path is not taken for the URL that a sender signs", () => {
  const { secret, ...square } = DELIVERIES.square;
  assert.match(diagnose({ ...square, secrets: [secret], url: "/in" }).message, /URL|url/);
});
