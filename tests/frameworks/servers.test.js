// Frameworks that run in this process.

import { bodyParser } from "@koa/bodyparser";
import { All, Controller, Module, Req, Res } from "@nestjs/common";
import { NestFactory } from "@nestjs/core";
import { ExpressAdapter } from "@nestjs/platform-express";
import { FastifyAdapter } from "@nestjs/platform-fastify";
import Koa from "koa";
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { test } from "node:test";
import { SECRET, standard } from "../support/deliveries.js";
import { JSON_TYPE, post, testReceiver, USHER } from "../support/receivers.js";
import { serve } from "../support/server.js";

// This folder is a package of its own, and the checkout's root is hooksill.
const require = createRequire(new URL("../../", import.meta.url));
const [forKoa, forNode] = [require("hooksill/koa"), require("hooksill/node")];
const QUIET = { ...USHER, onError() {} };
const SPACED = '{ "type": "é" }\r\n';

testReceiver("koa", (...given) => new Koa().use(forKoa.createReceiver(...given)).callback());

test("koa: the text that its parser keeps is used, and advice is for Koa", async (t) => {
  const seen = [];
  const receive = forKoa.createReceiver(QUIET, ({ body }, context) =>
    seen.push(Buffer.from(body).toString(), context.request.body),
  );
  const origin = await serve(t, new Koa().use(bodyParser()).use(receive).callback());
  const send = (body, to = origin) => post(to, standard({ body, headers: JSON_TYPE }));
  assert.deepEqual([(await send(SPACED)).answer, seen], ["200 accepted", [SPACED, { type: "é" }]]);

  const { answer, message } = await send(`\uFEFF${SPACED}`);
  assert.equal(answer, "503 body_not_raw");
  assert.match(message, /changed its bytes; in Koa, put this route before the body parser$/);

  const asNode = forNode.createReceiver(QUIET, () => {});
  const mistaken = new Koa().use(bodyParser()).use(({ req, res }) => asNode(req, res));
  const advice = (await send(SPACED, await serve(t, mistaken.callback()))).message;
  assert.deepEqual([/`hooksill\/koa`/.test(advice), /express/i.test(advice)], [true, false]);
});

test("koa: the signed URL follows `app.proxy`", async (t) => {
  const receive = forKoa.createReceiver({ sender: "twilio", secrets: [SECRET] }, () => {});
  const origin = await serve(t, new Koa({ proxy: true }).use(receive).callback());
  const url = "https://shop.example/hook?a=1";
  const { headers, body } = require("hooksill").sign({
    sender: "twilio",
    secret: SECRET,
    body: "b=2",
    url,
  });
  const forwarded = {
    ...headers,
    "x-forwarded-proto": "https",
    "x-forwarded-host": "shop.example",
  };
  assert.equal(
    (await post(origin, { headers: forwarded, body }, "/hook?a=1")).answer,
    "200 accepted",
  );
});

/** As TypeScript compiles a controller with `@All("hook") hook(@Req() request, @Res() response)`. */
async function nest(t, adapter, rawBody, receive) {
  class Hooks {
    hook(request, response) {
      return receive(request, response);
    }
  }
  [Req(), Res()].forEach((decorate, at) => decorate(Hooks.prototype, "hook", at));
  All("hook")(Hooks.prototype, "hook", Object.getOwnPropertyDescriptor(Hooks.prototype, "hook"));
  Controller()(Hooks);
  const Root = function () {};
  Module({ controllers: [Hooks] })(Root);
  const app = await NestFactory.create(Root, adapter, {
    rawBody,
    logger: false,
    forceCloseConnections: true,
  });
  t.after(() => app.close());
  await app.listen(0, "127.0.0.1");
  return app.getUrl();
}

for (const Adapter of [ExpressAdapter, FastifyAdapter]) {
  test(`NestJS with ${Adapter.name} works with \`rawBody\`, and without it says so`, async (t) => {
    const bodies = [];
    const receive = forNode.createReceiver(QUIET, ({ body }) =>
      bodies.push(Buffer.from(body).toString()),
    );
    const [kept, parsed] = [
      await nest(t, new Adapter(), true, receive),
      await nest(t, new Adapter(), false, receive),
    ];
    const delivery = standard({ body: SPACED, headers: JSON_TYPE });
    const form = standard({
      body: "a=1+2",
      headers: { "content-type": "application/x-www-form-urlencoded" },
    });
    for (const sent of [delivery, form])
      assert.equal((await post(kept, sent)).answer, "200 accepted");
    assert.equal((await post(kept, { ...delivery, body: "{}" })).answer, "401 signature_mismatch");
    assert.deepEqual(bodies, [SPACED, "a=1+2"]);

    const { answer, message } = await post(parsed, delivery);
    assert.equal(answer, "503 body_not_raw");
    assert.match(message, /saw it; in NestJS, create the application with `{ rawBody: true }`/);
  });
}
