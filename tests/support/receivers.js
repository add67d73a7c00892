// What every receiver must do, whatever its framework.

import { reply } from "hooksill";
import assert from "node:assert/strict";
import { test } from "node:test";
import { Webhook } from "standardwebhooks";
import { SECRET, standard } from "./deliveries.js";
import { serve } from "./server.js";
import { until } from "./until.js";

export const JSON_TYPE = { "content-type": "application/json" };
export const USHER = { sender: "usher", secrets: [SECRET] };

export async function post(origin, { headers, body }, path = "/hook") {
  return answerOf(await fetch(origin + path, { method: "POST", headers, body }));
}

/** Calls a receiver of `hooksill/fetch`, and gives its status and its result or error. */
export async function call(receive, { headers, body }, url = "https://shop.example/hook") {
  return (await answerOf(await receive(new Request(url, { method: "POST", headers, body }))))
    .answer;
}

async function answerOf(response) {
  const { error, message } = response.ok ? {} : await response.json();
  const answer = `${response.status} ${response.headers.get("hooksill-result") ?? error}`;
  return { answer, message, response };
}

/** `mount` takes the arguments of `createReceiver`, and gives a listener that serves it at /hook. */
export function testReceiver(name, mount) {
  test(`${name}: only an authentic event reaches the handler, with its exact bytes`, async (t) => {
    const [events, rejected] = [[], []];
    const options = { ...USHER, maxBodyBytes: 1000, onRejected: ({ code }) => rejected.push(code) };
    const origin = await serve(t, await mount(options, (event) => events.push(event)));
    const bodies = [
      Buffer.from('{ "type": "a" }\r\n'),
      Buffer.from([0xff]),
      Buffer.alloc(0),
      Buffer.alloc(1000),
    ];
    for (const headers of [JSON_TYPE, {}]) {
      for (const body of bodies)
        assert.equal((await post(origin, standard({ body, headers }))).answer, "200 accepted");
    }
    assert.equal(
      (await post(origin, { ...standard({}), body: "{}" })).answer,
      "401 signature_mismatch",
    );
    assert.equal(
      (await post(origin, standard({ body: Buffer.alloc(1001) }))).answer,
      "413 body_too_large",
    );
    assert.equal((await fetch(`${origin}/hook`)).status, 405);

    const { answer, response } = await post(
      origin,
      standard({ headers: { "webhook-challenge": "abc" } }),
    );
    assert.equal(answer, "200 handshake");
    new Webhook(SECRET).verifyEndpointVerificationResponse(
      "abc",
      response.headers.get("webhook-challenge-response"),
    );

    assert.deepEqual(
      events.map(({ body }) => Buffer.from(body)),
      [...bodies, ...bodies],
    );
    assert.deepEqual([events[0].json(), rejected], [{ type: "a" }, ["signature_mismatch"]]);
  });

  test(`${name}: an event is marked and acknowledged only after the handler succeeds`, async (t) => {
    const [dedupe, errors, runs] = [new Set(), [], []];
    const handler = () => new Promise((resolve, reject) => runs.push({ resolve, reject }));
    const origin = await serve(
      t,
      await mount({ ...USHER, dedupe, onError: (error) => errors.push(error) }, handler),
    );
    const delivery = standard({});

    const failing = post(origin, delivery);
    (await until(() => runs[0])).reject("broken");
    const { answer, response } = await failing;
    assert.deepEqual(
      [answer, response.headers.get("retry-after"), dedupe.size, errors],
      ["503 unavailable", "30", 0, ["broken"]],
    );

    const copies = Promise.all([1, 2, 3].map(() => post(origin, delivery)));
    (await until(() => runs[1])).resolve();
    assert.deepEqual((await copies).map((copy) => copy.answer).toSorted(), [
      "200 accepted",
      "200 duplicate",
      "200 duplicate",
    ]);
    assert.deepEqual([runs.length, dedupe.size], [2, 1]);
  });

  test(`${name}: a handler's reply reaches the sender`, async (t) => {
    const replies = [
      reply(201, { text: "é" }, { "X-Own": "1" }),
      reply(200, "<Response/>"),
      reply(204),
    ];
    const origin = await serve(t, await mount(USHER, () => replies.shift()));
    const seen = [];
    while (replies.length) {
      const { response } = await post(origin, standard({}));
      const [type, own] = ["content-type", "x-own"].map((name) => response.headers.get(name));
      const text = await response.text();
      seen.push([response.status, text && type, own, text]);
    }
    assert.deepEqual(seen, [
      [201, "application/json; charset=utf-8", "1", '{"text":"é"}'],
      [200, "text/xml; charset=utf-8", null, "<Response/>"],
      [204, "", null, ""],
    ]);
  });
}
