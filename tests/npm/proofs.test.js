// What "proven" promises, held against the verifier and not against `explain` itself.

import { createVerifier, sign } from "hooksill";
import { explain } from "hooksill/explain";
import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { OTHER_SECRET, SECRET, standard } from "../support/deliveries.js";
import { seeded } from "../support/random.js";

const SENDERS =
  "standard usher sursa openai svix stripe github feeder slack square zoom shopify".split(" ");
const [URL, NOW] = ["https://shop.example/api/in?a=b+c", new Date(1_800_000_000_000)];

const provenOf = ({ causes }) => causes.filter((cause) => cause.proven);

function verifies({ sender, secrets, ...delivery }) {
  try {
    return !!createVerifier({ sender, secrets }).verify(delivery);
  } catch {
    return false;
  }
}

const onBody = (change) => (it) => ({ ...it, body: change(it.body) });
const onSecrets = (change) => (it) => ({ ...it, secrets: change(it.secrets) });
const eachSecret = (change) => onSecrets((secrets) => secrets.map(change));

/** Each of these keeps what was signed. One is picked from each list, or none. */
const ACCIDENTS = [
  [
    onBody((body) => `${body}\n`),
    onBody((body) => JSON.stringify(JSON.parse(body), null, 3)),
    onBody((body) => JSON.stringify(Buffer.from(body))),
    onBody((body) => `\uFEFF${body}`),
    onBody(gzipSync),
  ],
  [
    eachSecret((secret) => `"${secret}"`),
    eachSecret((secret) => `${secret}\n`),
    onSecrets((secrets) => [OTHER_SECRET, ...secrets]),
  ],
  [(it, random) => ({ ...it, sender: random.pick(SENDERS) })],
  [(it) => ({ ...it, url: URL.replace("https", "http").replace("+", "%20") })],
  [(it) => ({ ...it, now: new Date(NOW.getTime() + 400_000_000) })],
];
/** After any of these, nothing that `explain` names can make the request verify. */
const RUINS = [
  (it) => ({ ...it, secrets: [OTHER_SECRET] }),
  (it, _, signed) => ({ ...it, body: signed.replace('"n":', '"n":1') }),
];
/** These can, but only if what is named also makes the secret usable. */
const SPOILERS = [
  onSecrets((secrets) => [...secrets, "whsec_%%"]),
  onSecrets((secrets) => ["not base64!", ...secrets]),
  eachSecret((secret) => `v1,${secret}`),
];

/** Does what a cause says, with nothing but what the explanation shows. */
function undo(given, { code, fix }, { signed, time }) {
  if (/^(?:body|form)_/.test(code)) return { ...given, body: signed.body };
  if (code === "url_changed") return { ...given, url: signed.url };
  if (code === "timestamp_stale") return { ...given, now: time.timestamp };
  if (code === "secret_whitespace") return eachSecret((secret) => secret.trim())(given);
  if (code === "secret_quoted") return eachSecret((secret) => secret.replaceAll('"', ""))(given);
  const [, name] = /"(.+?)"/.exec(fix);
  if (code === "wrong_sender") return { ...given, sender: name };
  assert.match(code, /^secret_used_/);
  return { ...given, sender: { extends: given.sender, key: name } };
}

test("causes are proven only if undoing just those makes the request verify", () => {
  const random = seeded(6);
  const seen = new Set();
  for (let round = 0; round < 300; round++) {
    const sender = random.pick(SENDERS);
    const secret = random.pick([SECRET, btoa("a made-up key with no prefix")]);
    const body = JSON.stringify({ n: random.below(1000), text: random.pick(["é", "a/b", ""]) });
    const { headers } = sign({ sender, secret, body, url: URL, timestamp: NOW });
    const worse = random.pick([RUINS, SPOILERS, [], []]);
    const changes = [...ACCIDENTS.filter(() => random.below(3) === 0), worse].filter(
      (it) => it.length,
    );
    const given = changes.reduce((it, choices) => random.pick(choices)(it, random, body), {
      sender,
      secrets: [secret],
      headers,
      body,
      url: URL,
      now: NOW,
    });
    const found = explain(given);
    const causes = provenOf(found);
    const story = `round ${round}: ${sender} as ${given.sender}, ${causes.map(({ code }) => code)}`;
    const undone = (some) => some.reduce((it, cause) => undo(it, cause, found), given);

    assert.equal(found.valid, verifies(given), story);
    if (worse === RUINS) assert.deepEqual(causes, [], story);
    if (worse.length === 0 && changes.length <= 2) assert.ok(verifies(undone(causes)), story);
    if (causes.length > 0) assert.ok(!found.valid && verifies(undone(causes)), story);
    // The body's causes are undone together, and are needed together.
    const kindOf = ({ code }) => code.replace(/^(?:body|form)_.*/, "body");
    for (const cause of causes) {
      const others = causes.filter((other) => kindOf(other) !== kindOf(cause));
      assert.ok(!verifies(undone(others)), `${story}: ${cause.code} is needless`);
      seen.add(cause.code);
    }
  }
  assert.ok(seen.size >= 10, [...seen].join());
});

test("an unusable secret beside the right one is not blamed on the sender", () => {
  const { headers, body } = standard({});
  for (const secrets of [
    [SECRET, "whsec_%%"],
    ["whsec_%%", SECRET],
  ]) {
    for (const given of [body, `${body}\n`]) {
      const found = explain({ sender: "standard", secrets, headers, body: given });
      assert.deepEqual([found.code, provenOf(found)], ["invalid_secret", []]);
    }
  }
});

test("a time that would still be off is named beside the other cause", () => {
  const codes = (options) => provenOf(explain(options)).map(({ code }) => code);
  const inMilliseconds = standard({ time: new Date((Date.now() - 3_600_000) * 1000) });
  assert.deepEqual(codes({ sender: "standard", secrets: [SECRET], ...inMilliseconds }), [
    "timestamp_milliseconds",
    "timestamp_stale",
  ]);
  const expired = sign({
    sender: "netlify",
    secret: "hush",
    body: "{}",
    timestamp: new Date(1e12),
  });
  assert.deepEqual(codes({ sender: "netlify", secrets: ["hush"], ...expired, body: "{}\n" }), [
    "body_trailing_newline",
    "timestamp_stale",
  ]);
});
