// The npm package's `verify` beside its peers, in one run.

import * as octokit from "@octokit/webhooks-methods";
import { createVerifier, sign } from "hooksill";
import assert from "node:assert/strict";
import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import { Webhook } from "standardwebhooks";
import Stripe from "stripe";
import { Webhook as Svix } from "svix";
import { bodies, ORDINARY_HEADERS, race, table } from "./measure.js";

const key = randomBytes(32);
const secret = `whsec_${key.toString("base64")}`;

/**
 * @param {string | Buffer} body
 * @param {Record<string, string>} headers
 */
function byHand(body, headers) {
  const time = headers["webhook-timestamp"];
  const expected = createHmac("sha256", key)
    .update(`${headers["webhook-id"]}.${time}.`)
    .update(body)
    .digest();
  const matches = headers["webhook-signature"].split(" ").some((entry) => {
    const given = Buffer.from(entry.slice(3), "base64");
    return (
      entry.startsWith("v1,") &&
      given.length === expected.length &&
      timingSafeEqual(given, expected)
    );
  });
  assert.ok(matches && Math.abs(Date.now() / 1000 - Number(time)) <= 300);
}

/**
 * @param {import("hooksill").Sender} sender
 * @param {string | Buffer} body
 */
function ours(sender, body) {
  /** @type {Record<string, string>} */
  const headers = { ...ORDINARY_HEADERS, ...sign({ sender, secret, body }).headers };
  const verifier = createVerifier({ sender, secrets: [secret] });
  return { headers, verify: () => verifier.verify({ body, headers }) };
}

const [standard, others] = /** @type {Record<string, string | number>[][]} */ ([[], []]);
for (const [name, body] of bodies()) {
  const { headers, verify } = ours("standard", body);
  const [official, svix] = [new Webhook(secret), new Svix(secret)];
  const times = await race({
    hooksill: verify,
    standardwebhooks: () => official.verify(body, headers, { jsonParse: false }),
    svix: () => svix.verify(body, headers),
    "by hand": () => byHand(body, headers),
  });
  standard.push({
    body: name,
    ...times,
    "× standardwebhooks": times.standardwebhooks / times.hooksill,
    "× by hand": times["by hand"] / times.hooksill,
  });
}
table("Standard Webhooks, µs for each check", standard);

// Stripe sends `type` last, so reading it takes a scan of the whole body.
for (const [name, body] of bodies(true)) {
  const [stripe, github] = [ours("stripe", body), ours("github", body)];
  const header = stripe.headers["stripe-signature"];
  const times = await race({
    stripe: stripe.verify,
    verifyHeader: () => Stripe.webhooks.signature?.verifyHeader(body, header, secret, 300),
    typed: () => stripe.verify().type,
    constructEvent: () => Stripe.webhooks.constructEvent(body, header, secret).type,
    github: github.verify,
    // It takes only strings.
    octokit: async () =>
      assert.ok(await octokit.verify(secret, String(body), github.headers["x-hub-signature-256"])),
  });
  others.push({
    body: name,
    "× verifyHeader": times.verifyHeader / times.stripe,
    "× constructEvent, reading type": times.constructEvent / times.typed,
    "× octokit": times.octokit / times.github,
  });
}
table("Stripe's and GitHub's schemes, beside their own packages", others);
