import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { importSource } from "../support/source.js";
import { seeded } from "../support/random.js";

const { parseSavedRequest, MAX_PARSED_BYTES, MAX_SAVED_BYTES } =
  await importSource("npm/capture/index.ts");

function read(input) {
  const saved = parseSavedRequest(input);
  return { ...saved, body: saved.body && Buffer.from(saved.body).toString() };
}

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
  assert.deepEqual(read(" \n").headers, []);
});

test("the body of raw HTTP comes back byte for byte", () => {
  const random = seeded(1);
  const bodies = ["", "\r\n\r\n", "\n", "\ufeff x "].map((text) => Buffer.from(text));
  for (const body of [...bodies, random.bytes(300), Buffer.alloc(3 * MAX_PARSED_BYTES, 0xff)]) {
    for (const end of ["\n", "\r\n"]) {
      const head = Buffer.from(`\ufeffPOST / HTTP/1.1${end}a: é${end}${end}`);
      assert.ok(body.equals(parseSavedRequest(Buffer.concat([head, body])).body));
    }
  }
});

test("a body that disagrees with its framing is noted and left alone", () => {
  const long = read("content-length: 2\n\n{}\n");
  assert.equal(long.body, "{}\n");
  assert.match(long.notes[0], /says 2 bytes, but the body has 3/);
  assert.match(read("transfer-encoding: chunked\n\n2\r\n{}\r\n0\r\n\r\n").notes[0], /chunk sizes/);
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
    Buffer.from(parseSavedRequest(`curl u --data-raw ${word}`).body).toString("latin1"),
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
    ["\n\na: b\nhush", /line 4 is not a header/],
    ['{"hush": ', /not valid JSON/],
    ['{"data": {"hush": 1}}', /Is it the body/],
    ['{"headers": {}, "body": {"hush": 1}}', /bytes that were signed are lost/],
    [Buffer.from("\ufeffa: hush", "utf16le"), /UTF-16/],
    [`curl ${"u".repeat(MAX_PARSED_BYTES)}`, /limit of 1 MiB/],
    [Buffer.alloc(MAX_SAVED_BYTES + 1), /limit of 32 MiB/],
  ]) {
    assert.throws(() => parseSavedRequest(input), { name: "SavedRequestError", message });
    assert.throws(
      () => parseSavedRequest(input),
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
    ["curl ", " "],
    ["curl ", `'a'"b"`],
    ["curl ", "-d a "],
    ["curl -", "s"],
    ["curl ", "$'\\'"],
    ["curl $'", "\\n", "'"],
    ["curl $'", "\\u00e9", "'"],
    ['curl "', '\\"'],
  ]) {
    const input = start + unit.repeat(MAX_PARSED_BYTES / 4 / unit.length) + end;
    const began = performance.now();
    try {
      parseSavedRequest(input);
    } catch (error) {
      assert.equal(error.name, "SavedRequestError");
    }
    // Each takes under a second. Quadratic work on this much takes far longer than the bound.
    assert.ok(performance.now() - began < 8000, JSON.stringify(unit));
  }
});
