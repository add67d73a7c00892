// Options that are functions, absent or misspelt.

import { createVerifier, sign } from "hooksill";
import { createConsumer } from "hooksill/consumer";
import { createReceiver, reply } from "hooksill/fetch";
import assert from "node:assert/strict";
import { test } from "node:test";
import { OTHER_SECRET, SECRET, standard } from "../support/deliveries.js";
import { call, USHER } from "../support/receivers.js";

const tenantOf = (request) => new URL(request.url).pathname.slice(1);
const at = (tenant) => `https://shop.example/${tenant}`;

test("`secrets` as a function is asked for each request, and its failure is a 503", async () => {
  const [errors, asked] = [[], []];
  const answers = {
    list: async () => [undefined, SECRET],
    text: () => SECRET,
    other: () => [OTHER_SECRET],
    unset: () => undefined,
    down: () => Promise.reject(new Error("the vault is down")),
    unknown: () => Promise.reject(reply(404, { error: "no_tenant" })),
  };
  const secrets = (request) => (asked.push(request), answers[tenantOf(request)]());
  const onError = ({ message }) => errors.push(message);
  const receive = createReceiver({ sender: "usher", secrets, onError }, () => {});
  assert.equal((await receive(new Request(at("list")))).status, 405);
  assert.equal(asked.length, 0);
  assert.deepEqual(
    await Promise.all(Object.keys(answers).map((name) => call(receive, standard({}), at(name)))),
    [
      "200 accepted",
      "200 accepted",
      "401 signature_mismatch",
      "503 not_set_up",
      "503 unavailable",
      "404 no_tenant",
    ],
  );
  assert.deepEqual(errors.toSorted(), ["the function `secrets` gave nothing", "the vault is down"]);
  for (const mistake of [{ sender: "strpe" }, { tolerance: -1 }])
    assert.throws(() => createReceiver({ ...USHER, secrets, ...mistake }, () => {}), {
      name: "VerificationError",
    });
});

test("one tenant's ids do not hide another's, and `source` can outlast a secret", async () => {
  for (const [source, afterRotation] of [
    [undefined, "200 accepted"],
    ["shop", "200 accepted"],
    [tenantOf, "200 duplicate"],
  ]) {
    const known = { a: [SECRET], b: [OTHER_SECRET] };
    const secrets = (request) => known[tenantOf(request)];
    const receive = createReceiver(
      { sender: "usher", secrets, source, dedupe: new Set() },
      () => {},
    );
    const send = (tenant, secret) =>
      call(receive, standard({ id: "1", secrets: [secret] }), at(tenant));
    assert.deepEqual(
      [await send("a", SECRET), await send("b", OTHER_SECRET)],
      ["200 accepted", "200 accepted"],
    );
    const next = `whsec_${btoa("the next made-up key of tenant a")}`;
    known.a.unshift(next);
    assert.deepEqual(
      [await send("a", SECRET), await send("a", next)],
      ["200 duplicate", afterRotation],
    );
  }
});

test("`url` as a function gives each tenant's own", async () => {
  const url = (request) => `https://public.example/${tenantOf(request)}`;
  const receive = createReceiver({ sender: "twilio", secrets: [SECRET], url }, () => {});
  const delivery = sign({
    sender: "twilio",
    secret: SECRET,
    body: "a=1",
    url: "https://public.example/a",
  });
  assert.deepEqual(
    [await call(receive, delivery, at("a")), await call(receive, delivery, at("b"))],
    ["200 accepted", "401 signature_mismatch"],
  );
});

test("options may be inherited, and a function that gives nothing trusts no published key", async () => {
  const inherited = Object.create({ ...USHER, tolerance: 5 });
  const old = standard({ time: new Date(Date.now() - 60_000) });
  assert.equal(
    await call(
      createReceiver(inherited, () => {}),
      old,
    ),
    "401 timestamp_too_old",
  );
  const unknown = { sender: "wise", endpointId: "1", secrets() {}, onError() {} };
  assert.equal(
    await call(
      createReceiver(unknown, () => {}),
      old,
    ),
    "503 not_set_up",
  );
});

test("an absent secret names the function form, and a wrong one does not", () => {
  for (const create of [createVerifier, (options) => createReceiver(options, () => {})]) {
    for (const secrets of [undefined, [], [undefined], [""]])
      assert.throws(() => create({ sender: "stripe", secrets }), {
        code: "invalid_secret",
        message: /`next build`.*`secrets: \(\) =>/,
      });
    assert.throws(
      () => create({ sender: "usher", secrets: ["whsec_!"] }),
      ({ message }) => !message.includes("build"),
    );
  }
});

test("an unknown option throws, and names the nearest", () => {
  const verifier = (extra) => createVerifier({ ...USHER, ...extra });
  const receiver = (extra) => createReceiver({ ...USHER, ...extra }, () => {});
  const signer = (extra) => sign({ sender: "usher", secret: SECRET, body: "", ...extra });
  for (const [create, name, nearest] of [
    [verifier, "tolerence", "tolerance"],
    [verifier, "toleranceSeconds", "tolerance"],
    [verifier, "endpoint_id", "endpointId"],
    [receiver, "secret", "secrets"],
    [receiver, "maxBodySize", "maxBodyBytes"],
    [receiver, "onerror", "onError"],
    [(extra) => createConsumer({}, extra), "dedup", "dedupe"],
    [signer, "timeStamp", "timestamp"],
  ]) {
    // An option from an unset variable is a slip all the same.
    for (const value of [1, undefined]) {
      const message = new RegExp(`no option \`${name}\`; the nearest is \`${nearest}\``);
      assert.throws(() => create({ [name]: value }), { name: "TypeError", message });
    }
  }
  assert.throws(() => receiver({ store: new Set() }), /The options are .*dedupe/);
  // A verifier cannot dedupe, so it must not seem to.
  assert.throws(() => verifier({ dedupe: new Set() }), /no option `dedupe`/);
  assert.throws(
    () => verifier({ [SECRET]: 1 }),
    ({ message }) => /unknown name/.test(message) && !message.includes(SECRET),
  );
});
