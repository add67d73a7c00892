import { createVerifier, senders, sign } from "hooksill";
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { test } from "node:test";
import { feeder, SECRET, vectors } from "../support/deliveries.js";
import { seeded } from "../support/random.js";
import { adyenItem, DELIVERIES, PUBLISHED, URL } from "../support/senders.js";

const { generateSecret, summarize } = createRequire(import.meta.url)(
  "../../dist/cjs/verify/samples.js",
);

function verify(sender, changes) {
  const { secret, ...delivery } = DELIVERIES[sender];
  return createVerifier({ sender, secrets: [secret] }).verify({
    ...delivery,
    url: URL,
    ...changes,
  });
}

test("every sender accepts a delivery made elsewhere, and reports what is signed", () => {
  assert.deepEqual(Object.keys(DELIVERIES).toSorted(), senders);
  for (const [sender, { id, type, idSigned = !!id, bodySigned = true }] of Object.entries(
    DELIVERIES,
  )) {
    const event = verify(sender);
    assert.deepEqual(
      [event.id, event.type, event.idSigned, event.bodySigned],
      [id, type, idSigned, bodySigned],
      sender,
    );
  }
});

test("every sender verifies what `sign` makes, under that secret only", () => {
  for (const sender of senders) {
    const [{ secret, signingSecret }, other] = [generateSecret(sender), generateSecret(sender)];
    const delivery = sign({
      sender,
      secret: signingSecret,
      body: summarize(sender).sampleBody,
      url: URL,
    });
    assert.equal(
      createVerifier({ sender, secrets: [other.secret, secret] }).verify(delivery).secretIndex,
      1,
      sender,
    );
  }
});

test("changing any signed byte fails, for every sender", () => {
  const random = seeded(5);
  const changed = (text, at) =>
    text.slice(0, at) +
    random.pick([..."0123456789xyz"].filter((char) => char !== text[at])) +
    text.slice(at + 1);
  const eachChange = (text, from = 0, to = text.length) =>
    Array.from({ length: to - from }, (_, at) => changed(text, from + at));
  const SIGNED_FIELDS = {
    adyen: /(?<=":"?)(p1|m|a:b|100|EUR|t|true)(?=[",])/g,
    mailgun: /once|\d{10}(?=","token)/g,
  };
  for (const [sender, { body, headers, id, idSigned = true, bodySigned = true }] of Object.entries(
    DELIVERIES,
  )) {
    const fields = Array.from(SIGNED_FIELDS[sender] ? body.matchAll(SIGNED_FIELDS[sender]) : []);
    const bodies = bodySigned
      ? eachChange(body)
      : fields.flatMap(({ 0: text, index }) => eachChange(body, index, index + text.length));
    const changes = bodies.map((other) => ({ body: other }));
    if (summarize(sender).signsUrl) changes.push(...eachChange(URL).map((url) => ({ url })));
    for (const [name, value] of Object.entries(headers)) {
      const isSignature = /signature|hmac|x-\w+-token/i.test(name) && !name.endsWith("-1");
      if (!isSignature && !/timestamp/i.test(name) && !(value === id && idSigned)) continue;
      // PagerDuty's first entry belongs to another secret.
      const others = eachChange(value, sender === "pagerduty" ? value.indexOf(",") : 0);
      changes.push(...others.map((other) => ({ headers: { ...headers, [name]: other } })));
    }
    assert.ok(changes.length > 10, sender);
    for (const change of changes)
      assert.throws(
        () => verify(sender, change),
        { name: "VerificationError" },
        `${sender}: ${JSON.stringify(change)}`,
      );
  }
});

test("where only fields are signed, every item counts and no field can be shadowed", () => {
  const batch = (...notificationItems) => ({ body: JSON.stringify({ notificationItems }) });
  const [first, second] = [adyenItem({}), adyenItem({ pspReference: "p2" })];
  assert.equal(verify("adyen", batch(first, second)).type, undefined);
  const forged = structuredClone(second);
  forged.NotificationRequestItem.amount.value = 1;
  const { body } = batch(first);
  for (const change of [
    batch(first, forged),
    batch(first, {}),
    batch(),
    batch(adyenItem({ originalReference: {} })),
    ...[
      '"success":"false"',
      '"SUCCESS":"false"',
      '"\\u0073uccess":"false"',
      '"ſuccess":"false"',
      'success:"false"',
      '"OriginalReference":"x"',
    ].map((field) => ({ body: body.replace('"additionalData"', `${field},$&`) })),
    { body: body.replace(/}$/, `,"notificationItems":[${JSON.stringify(forged)}]}`) },
    { body: body + batch(forged).body },
  ]) {
    assert.throws(() => verify("adyen", change), { name: "VerificationError" }, change.body);
  }
});

test("signed pieces cannot be split in another place", () => {
  const [timestamp, url] = [new Date(), "https://shop.example/hook?shop=12"];
  const [seconds, iso] = [String(Math.floor(timestamp / 1000)), timestamp.toISOString()];
  const body = `{"at":"${iso}","file":"a.${seconds}.pdf"}`;
  const [head, tail] = [(mark) => body.split(mark)[0], (mark) => body.split(mark)[1]];
  for (const [sender, moved] of [
    [
      "discord",
      {
        body: seconds.slice(-1) + body,
        headers: { "x-signature-timestamp": seconds.slice(0, -1) },
      },
    ],
    ["square", { body: body.slice(1), url: `${url}{` }],
    ["square", { body: `2${body}`, url: url.slice(0, -1) }],
    ["hubspot", { body: body.slice(1), url: `${url}{` }],
    [
      "twitch",
      { body: tail(iso), headers: { "twitch-eventsub-message-id": `e1${iso}${head(iso)}` } },
    ],
    [
      "standard",
      {
        body: tail(`.${seconds}.`),
        headers: { "webhook-id": `e1.${seconds}.${head(`.${seconds}.`)}` },
      },
    ],
  ]) {
    const { secret, signingSecret } = generateSecret(sender);
    const verifier = createVerifier({ sender, secrets: [secret] });
    const whole = sign({ sender, secret: signingSecret, id: "e1", timestamp, url, body });
    assert.ok(verifier.verify(whole));
    const headers = { ...whole.headers, ...moved.headers };
    assert.throws(() => verifier.verify({ ...whole, ...moved, headers }), /was cut from/, sender);
  }
});

test("one request buys a bounded amount of work", () => {
  const { headers } = DELIVERIES.discord;
  const five = { ...headers, "X-Signature-Ed25519": Array(5).fill(headers["X-Signature-Ed25519"]) };
  assert.throws(() => verify("discord", { headers: five }), /over 4 signatures/);
  for (const body of [Buffer.alloc(256 * 1024 + 1, 0xff), "a=b&".repeat(2000)]) {
    assert.throws(() => verify("twilio", { body }), /the form is over/);
  }
  const items = JSON.stringify({ notificationItems: Array(1001).fill(adyenItem({})) });
  assert.throws(() => verify("adyen", { body: items }), /1 to 1000 items/);
});

test("a tolerance applies both ways, and only where the sender gives one", () => {
  const at = (seconds) => ({ now: new Date(Date.now() + seconds * 1000) });
  assert.ok(verify("paddle", at(200)) && verify("zoom", at(1e6)) && verify("mailgun", at(1e6)));
  assert.throws(() => verify("stripe", at(-900)), { code: "timestamp_too_new" });
  assert.throws(() => verify("linear", at(900)), { code: "timestamp_too_old" });
});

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

const published = vectors("published");
test("the list of senders with published vectors is right", published.options, () => {
  assert.deepEqual([...new Set(published.cases.map(({ sender }) => sender))].toSorted(), PUBLISHED);
});

test("the docs' table of senders matches the data; UPDATE_DOCS=1 rewrites it", () => {
  const rows = senders.map((name) => {
    const sender = summarize(name);
    const id = sender.id && `\`${sender.id}\`${sender.idSigned ? "" : ", unsigned"}`;
    const evidence = [
      PUBLISHED.includes(name) && "published vectors",
      DELIVERIES[name].sdk && "SDK",
    ].filter(Boolean);
    const cells = [
      `\`${name}\``,
      sender.title,
      sender.algorithm +
        (sender.signsUrl ? ", with the URL" : "") +
        (sender.bodySigned ? "" : ", **body unsigned**"),
      sender.dedupesOnSigned ? "what is signed" : (id ?? "never"),
      sender.tolerance ? `${sender.tolerance} s` : "none",
      `${sender.deadlineMs / 1000} s`,
      sender.hasHandshake ? "yes" : "no",
      evidence.join(", ") || "documentation",
    ];
    return `| ${cells.join(" | ")} |\n`;
  });
  const page = readFileSync("docs/senders.md", "utf8");
  const expected = page.replace(/(?<=^(\|---){8}\|\n)(\|.*\n)*/m, rows.join(""));
  if (process.env.UPDATE_DOCS) writeFileSync("docs/senders.md", expected);
  assert.ok(expected.includes(rows[0]));
  assert.equal(readFileSync("docs/senders.md", "utf8"), expected);
});
