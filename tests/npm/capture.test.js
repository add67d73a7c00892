import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { headerForms, HOST, TARGET, wholeForms } from "../support/captures.js";
import { standard } from "../support/deliveries.js";
import { seeded } from "../support/random.js";
import { importSource } from "../support/source.js";

const { readCaptures, likeliest, hasBody, lossIn, CaptureError } = await importSource(
  "npm/capture/capture.ts",
  "npm/capture/damage.ts",
  "npm/capture/index.ts",
  "npm/capture/signed.ts",
);
const MIB = 1024 * 1024;

function signedIn(input) {
  const captures = readCaptures(input);
  const capture = captures[likeliest(captures)];
  const damage = capture && lossIn(capture);
  if (damage) throw new CaptureError(damage);
  return capture;
}

function read(input) {
  const capture = signedIn(input);
  return { ...capture, body: capture.body && Buffer.from(capture.body).toString() };
}

const SIGNED = {
  ...standard({ id: "e1", time: new Date(1_800_000_000_000) }).headers,
  "x-acme-signature":
    "t=1800000000,v1=5257a869e7ecebeda32affa62cdca3fa51cad7e77a0e56ff536d0ce8e108d8bd",
};
SIGNED["webhook-signature"] += " v1,K5oZfzN95Z9UVu1EsfQmfVNQhnkZ2pj9o9NDN/H/pI4=";
const signedOnes = (headers) => headers.filter(([name]) => name in SIGNED).toSorted();

test("whatever the body, each form that holds a whole request gives it back", () => {
  const random = seeded(3);
  const pieces = [
    "a",
    " ",
    "é😀",
    '"',
    "'",
    "`",
    "\\",
    "\n",
    "\r\n",
    "\t",
    "{",
    "]",
    "$x",
    "body: ",
    "x-sig: 1",
  ];
  const text = () =>
    Array.from({ length: 1 + random.below(12) }, () => random.pick(pieces)).join("");
  const bodies = [
    () => JSON.stringify({ headers: { "message-id": text() }, body: text() }),
    () => JSON.stringify({ list: [text(), {}], long: text().repeat(9) }, null, 2),
    () => new URLSearchParams({ payload: text(), b: text() }).toString(),
    () => `<a>${text()}</a>${random.pick(["", "\n"])}`,
  ];
  const failed = {};
  for (let round = 0; round < 60; round++) {
    const body = bodies[round % bodies.length]();
    for (const [form, input] of Object.entries(wholeForms(SIGNED, body))) {
      try {
        const { method, url, headers, ...found } = read(input);
        assert.deepEqual(
          [method, url, signedOnes(headers), found.body],
          ["POST", `https://${HOST}${TARGET}`, Object.entries(SIGNED).toSorted(), body],
        );
      } catch (error) {
        failed[form] ??= `${input}\n${error.message}`;
      }
    }
  }
  assert.deepEqual(Object.keys(failed), [], Object.values(failed).join("\n\n"));
});

for (const [form, text] of Object.entries(headerForms(SIGNED))) {
  test(`the headers are read from ${form}, and no body`, () => {
    for (const input of [text, `\ufeff${text.replaceAll("\n", "\r\n")}\r\n`]) {
      const capture = signedIn(input);
      assert.deepEqual(signedOnes(capture.headers), Object.entries(SIGNED).toSorted(), input);
      assert.equal(new Map(capture.headers).get("host"), HOST);
      assert.equal(hasBody(capture), false);
    }
  });
}

test("a body is found beside a dump of headers, and is marked if it was only parsed", () => {
  const dump = headerForms(SIGNED)["req.headers"];
  const [exact, form] = ['{"id":9007199254740993,"headers":{"a-b":"c"},"n":2.0}', "a=1&b=%2F"];
  for (const [input, body, isParsed] of [
    [`${dump}\n${exact}\nsignature failed`, exact],
    [`headers: ${JSON.stringify(SIGNED)}\nbody: ${exact}`, exact],
    [`${dump}\nRaw body:\n${form}\n`, form],
    [`${dump}\n\n${form}\n`, form],
    [`\`\`\`\n${dump}\n\`\`\`\nand the body:\n\`\`\`json\n${exact}\n\`\`\``, exact],
    [`${dump}\nbody: "\\xC4\\x8C\\u00e9"`, "Čé"],
    [`${dump}\nbody: { id: 'a', n: [ 1 ] }`, "{ id: 'a', n: [ 1 ] }", true],
    [`{"a":[{"headers":${JSON.stringify(SIGNED)},"body":${exact}}]}`, exact, true],
    [`${dump}\nbody: undefined`, undefined],
    [`${dump}\nbody: <Buffer 7b 22 ... 90 more bytes>`, undefined],
    [`${dump}\nbody: "${exact}"`, exact],
  ]) {
    const found = read(input);
    assert.deepEqual([found.body, found.isParsed], [body, isParsed], input);
  }
});

test("each of several requests is read, in any form", () => {
  const [first, second] = ["e1", "e2"].map((id) => standard({ id, body: `{"id":"${id}"}` }));
  const forms = [first, second].map(({ headers, body }) => ({
    ...wholeForms(headers, body),
    curl: `$ curl u ${Object.entries(headers)
      .map(([name, it]) => `-H '${name}: ${it}'`)
      .join(" ")} -d '${body}'\nno`,
  }));
  for (const form of [
    "raw HTTP",
    "curl",
    "JSON",
    "a log with times",
    "logfmt",
    "an event as Node prints it",
  ]) {
    const found = readCaptures(`${forms[0][form]}\n${forms[1][form]}`).map(({ headers, body }) => [
      new Map(headers).get("webhook-id"),
      Buffer.from(body).toString(),
    ]);
    assert.deepEqual(
      found,
      [first, second].map(({ id, body }) => [id, body]),
      form,
    );
  }
});

const URL = "https://h.example/p?a=1";
const BODY = '{"é":"it\'s"}\n';
const WHOLE = {
  "raw HTTP": `POST /p?a=1 HTTP/1.1\r\nHost: h.example\r\nX-Sig: v1,a=\r\n\r\n${BODY}`,
  "raw HTTP after a BOM and blank lines": `\ufeff\n\r\npost ${URL}\nX-SIG:v1,a= \n\n${BODY}`,
  "HTTP/2": `:method: POST\n:scheme: https\n:authority: h.example\n:path: /p?a=1\nx-sig: v1,a=\n\n${BODY}`,
  "curl from Chrome": `curl '${URL}' \\\n  -H 'x-sig: v1,a=' \\\n  --data-raw $'{"\\u00e9":"it\\'s"}\\n' \\\n  --compressed`,
  "curl with CRLF continuations": `$ curl -m 5 -sXPOST \\\r\n --header "X-Sig: v1,a=" --url "${URL}" -d"{\\"é\\":\\"it's\\"}\n" | jq`,
  JSON: JSON.stringify({ Method: "post", url: URL, Headers: { "X-Sig": ["v1,a="] }, body: BODY }),
};
for (const [name, input] of Object.entries(WHOLE)) {
  test(`reads ${name}`, () => {
    const { method, url, headers, body } = read(input);
    assert.deepEqual([method, url, headers.at(-1), body], ["POST", URL, ["x-sig", "v1,a="], BODY]);
  });
}

test("reads headers without a body", () => {
  for (const input of [
    "A: x y\nB: 2\n",
    "  a: x y\r\n  b: 2",
    "a: x\n y\nb:\n2",
    '{"A": "x y", "b": 2, "c": null}',
    '[["a", "x y"], {"name": "B", "value": "2"}]',
    "curl h.example -H 'a: x y' -Hb:2",
  ]) {
    const { headers, body } = read(input);
    assert.deepEqual(
      { headers: Object.fromEntries(headers), body },
      { headers: { a: "x y", b: "2" }, body: undefined },
      input,
    );
  }
  assert.deepEqual(readCaptures(" \n"), []);
});

test("the body of raw HTTP comes back byte for byte", () => {
  const random = seeded(1);
  const bodies = ["", "\r\n\r\n", "\n", "\ufeff x "].map((text) => Buffer.from(text));
  for (const body of [...bodies, random.bytes(300), Buffer.alloc(3 * MIB, 0xff)]) {
    for (const end of ["\n", "\r\n"]) {
      const head = Buffer.from(`\ufeffPOST / HTTP/1.1${end}a: é${end}${end}`);
      assert.ok(body.equals(signedIn(Buffer.concat([head, body])).body));
    }
  }
});

test("a body ends at its length or its last chunk, unless it was changed since", () => {
  const chunked = "transfer-encoding: chunked\n\n";
  for (const [input, body] of [
    ["content-length: 2\n\n{}\n", "{}"],
    ["content-length: 0\n\n\n", ""],
    ['content-length: 7\n\n{ "a": 1 }', '{ "a": 1 }'],
    ['content-length: 11\n\n{\n  "a": 1,\n  "b": 2\n}', '{\n  "a": 1,\n  "b": 2\n}'],
    ["content-length: 3\r\n\r\n{}\r\n", "{}\r\n"],
    ["content-length: 9\n\n{}", "{}"],
    [`${chunked}1;x=y\r\n{\r\nA\r\n"a":\r\n 12}\r\n0\r\ntrailer: 1\r\n\r\n`, '{"a":\r\n 12}'],
    [`${chunked}2\n{}\n0`, "{}"],
    [`${chunked}{}`, "{}"],
  ]) {
    assert.equal(read(input).body, body, input);
  }
});

test("what only stands beside a request is not its body", () => {
  const head = "x-signature: 0123456789abcdef\ncontent-type: application/json\n";
  const sized = `${head}content-length: 90\n`;
  for (const [input, body] of [
    [`${sized}\nAny idea why this fails?`],
    [`${sized}body: [object Object]`],
    [`got ${sized}{"level":30,"msg":"failed"}`],
    [JSON.stringify({ headers: sized, body: "[Redacted]" })],
    [`${head}\n{"a":1}\n2026/01/01 00:00:01 refused\n`, '{"a":1}'],
    [`${head}content-length: 8\nbody: {"a":1}\n`, '{"a":1}\n'],
    [`got [${head}payload=a=1&b=2]`, "a=1&b=2"],
    // In a message, the length of the original does not undo a change.
    ['POST / HTTP/1.1\ncontent-length: 7\n\n"{\\"a\\":1}"', '"{\\"a\\":1}"'],
  ]) {
    assert.equal(read(input).body, body, input);
  }
});

test("a quoted body has the bytes that bash gives it", () => {
  const random = seeded(2);
  const stretches =
    String.raw`'a\\b' '"$x' "'" "\$\\\"\n" $'\xe9\u00e9\n' $'\\u00e9\'' $'\U0001F600\041' \' \\ à '' x#`.split(
      " ",
    );
  const words = Array.from({ length: 300 }, () =>
    Array.from({ length: 4 }, () => random.pick(stretches)).join(""),
  );
  const printed = execFileSync("bash", ["-c", `printf '%s\\0' ${words.join(" ")}`], {
    env: { ...process.env, LC_ALL: "C.UTF-8" },
  });
  const ours = words.map((word) =>
    Buffer.from(signedIn(`curl u --data-raw ${word}`).body).toString("latin1"),
  );
  assert.deepEqual(ours, printed.toString("latin1").split("\0").slice(0, -1));
});

test("what cannot be read is refused with the reason, and is not quoted", () => {
  for (const [input, message] of [
    ["curl u -d @hush.json", /reads the body from a file/],
    ["curl u -F hush=1", /curl builds the body/],
    ["curl u -d 'hush", /never closed/],
    ['curl u -d "$hush"', /shell variable/],
    ["curl u -H", /has no value/],
    ['curl ^"hush^" ^\n -H ^"a: b^"', /quoted for Windows/],
    ['Invoke-WebRequest -Uri "hush" `\n-Method "POST"', /PowerShell/],
    ["Why does hush fail?", /no request was found/],
    ['{"hush": ', /if it is cut off/],
    ['{"data": {"hush": 1}}', /If it is the body/],
    ['content-length: 90\n\n{"hush": 1', /cut off/],
    ["{ 'x-a': 'b', body: 'hush'... 90 more characters }", /cut off/],
    ["transfer-encoding: chunked\n\n9\nhush\n0\n", /chunks do not have the sizes/],
    ['{"headers": {"a": "b"}, "body": "hush!", "isBase64Encoded": true}', /marked as base64/],
    ["# hush\nPOST /\nx-signature: {{hush}}\n\n{}", /variable that this file does not set/],
    [Buffer.from('{"headers": {"a": "b"}, "body": "hush é"}', "latin1"), /Save it as UTF-8/],
    ["GET / HTTP/1.1\n\n".repeat(10_001), /over 10,000 requests/],
    [`GET /\n${"a: hush\n".repeat(1001)}`, /over 1,000 headers/],
    [Buffer.from("\ufeffa: hush", "utf16le"), /UTF-16/],
    ['{"headers": {"content-length": "90"}, "body": "{\\"hush..."}', /cut off/],
    ['{"headers": {"x-signature": "[Redacted]"}, "body": "hush"}', /blanked out/],
    ["T 192.0.2.1:5 [AP]\nPOST /hush HTTP/1.1.\nhost: a.\n", /trace of the connection/],
    ["POST / HTTP/1.1\rx-signature: hush\r\r{}", /CR alone/],
    [`curl ${"u".repeat(4 * MIB)}`, /limit of 4 MiB/],
    [Buffer.alloc(32 * MIB + 1), /limit of 32 MiB/],
  ]) {
    assert.throws(() => signedIn(input), { name: "CaptureError", message });
    assert.throws(
      () => signedIn(input),
      (error) => !error.message.includes("hush"),
    );
  }
});

test("repetitive input is read in linear time", () => {
  for (const [start, unit, end = ""] of [
    ["", " "],
    ["", "a"],
    ["a: b\n", " "],
    ["a: b", "\n c"],
    ["", "a:b\n"],
    ["", "["],
    ["x\n", "\n"],
    ["x", " "],
    ["x\n", "\n "],
    ["", '{"a":'],
    ["", '{"a":', `1${"}".repeat(MIB / 4 / 5)}`],
    ['{"headers":{"a":"b"},"body":', "[", `${"]".repeat(MIB / 4)}}`],
    ["", '{"a":1} '],
    ["", "a-b "],
    ["", "a-b="],
    ["", "a-b: "],
    ["", "a-b:["],
    ["", 'a-b: \\"'],
    ["", "a-b\n"],
    ["x\na-b", " "],
    ["x\na-b: c", " "],
    ["", "url: [a "],
    ["", "url=a&"],
    ["x-a: b\ncontent-length: 9\n\n", "'{ "],
    ["x-a: b\ncontent-length: 9\n\n", "a."],
    ["{", '"#":{"headers":{"a":"b"}},', '"a":1}'],
    ["", "body="],
    ["", "body: 'a "],
    ["", "POST /"],
    ["", "x POST / HTTP/1.1 "],
    ["", "```\n"],
    ["", "`"],
    ["", "response\n"],
    ["", "###\n"],
    ["# a\nGET /\n\n", "{{ "],
    ["", "GET / HTTP/1.1\ncontent-length: 1\n\n[[\n"],
    ["", "curl a\n"],
    ["curl a", "\n"],
    ["curl ", " "],
    ["curl ", `'a'"b"`],
    ["curl ", "-d a "],
    ["curl -", "s"],
    ["curl ", "$'\\'"],
    ["curl $'", "\\n", "'"],
    ["curl $'", "\\u00e9", "'"],
    ['curl "', '\\"'],
  ]) {
    const input =
      start + unit.repeat(MIB / 4 / unit.length).replace(/"#"/g, (_, at) => `"${at}"`) + end;
    const began = performance.now();
    try {
      signedIn(input);
    } catch (error) {
      assert.equal(error.name, "CaptureError");
    }
    // Each takes under a second. Quadratic work on this much takes far longer than the bound.
    assert.ok(performance.now() - began < 8000, JSON.stringify(unit));
  }
});

test("a body that quotes a trace does not make its request one", () => {
  const body = 'It failed at POST / HTTP/1.1.\n0000: POST /\nFlags [P.]\n{"a": "b.."}';
  for (const start of ["POST / HTTP/1.1\nhost: a\n", ""]) {
    assert.equal(read(`${start}x-signature: 0123456789abcdef\n\n${body}`).body, body);
  }
});
