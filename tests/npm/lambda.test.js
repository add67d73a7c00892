// The events that AWS documents and no emulator here makes. API Gateway's are in tests/frameworks/.

import { createReceiver } from "hooksill/lambda";
import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { test } from "node:test";
import { SECRET, standard } from "../support/deliveries.js";
import { USHER } from "../support/receivers.js";

const HOST = "abc.example";
const QUERY = { a: ["1 é", "2"] };
const listed = (headers) =>
  Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, [value]]));

/** A POST to https://abc.example/prod/hook?a=1%20%C3%A9&a=2, by what invokes the function. */
const EVENTS = {
  "a REST API": (headers) => ({
    httpMethod: "POST",
    path: "/hook",
    headers,
    multiValueHeaders: listed(headers),
    queryStringParameters: { a: "2" },
    multiValueQueryStringParameters: QUERY,
    requestContext: { domainName: HOST, path: "/prod/hook" },
  }),
  "a function URL": (headers) => ({
    version: "2.0",
    rawPath: "/prod/hook",
    rawQueryString: "a=1%20%C3%A9&a=2",
    headers,
    requestContext: { domainName: HOST, http: { method: "POST" } },
  }),
  "a load balancer": (headers) => ({
    httpMethod: "POST",
    path: "/prod/hook",
    multiValueHeaders: listed({ ...headers, host: HOST }),
    multiValueQueryStringParameters: { a: QUERY.a.map(encodeURIComponent) },
    requestContext: { elb: { targetGroupArn: "arn" } },
  }),
};

for (const [name, eventOf] of Object.entries(EVENTS)) {
  test(`${name}: the URL and the body are those that were signed`, async () => {
    const signed = `https://${HOST}/prod/hook?a=1%20%C3%A9&a=2Bodyé`;
    const headers = {
      "X-Twilio-Signature": createHmac("sha1", SECRET).update(signed).digest("base64"),
    };
    const got = [];
    const receive = createReceiver({ sender: "twilio", secrets: [SECRET] }, (event, request) =>
      got.push([event.form().get("Body"), request]),
    );
    for (const body of [
      { body: "Body=%C3%A9" },
      { body: btoa("Body=%C3%A9"), isBase64Encoded: true },
    ]) {
      const event = { ...eventOf(headers), ...body };
      const result = await receive(event);
      assert.deepEqual([result.statusCode, got.pop()], [200, ["é", event]]);
      assert.deepEqual(
        result.multiValueHeaders,
        event.requestContext.elb && listed(result.headers),
      );
    }
  });
}

test("a missing, parsed or damaged body, and an event of another kind, are told apart", async () => {
  const receive = createReceiver({ ...USHER, onError() {} }, () => {});
  async function answer(signed, body) {
    const result = await receive({
      ...EVENTS["a REST API"](standard({ body: signed }).headers),
      body,
    });
    return `${result.statusCode} ${result.body}`;
  }
  assert.match(await answer("", null), /^200/);
  assert.match(await answer("{}", "[]"), /^401.*signature_mismatch/);
  assert.match(await answer("{}", {}), /^503.*body_not_raw.*middleware that parses/);
  assert.match(
    await answer(Buffer.from([0xff]), "\uFFFD"),
    /^503.*body_not_raw.*binary media types/,
  );
  await assert.rejects(receive({ Records: [] }), /not an HTTP request/);
});
