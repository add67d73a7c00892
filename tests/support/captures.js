// One request, saved in the forms that people have at hand.

import { existsSync, readFileSync } from "node:fs";
import { inspect } from "node:util";

const FOLDER = "../shared/captures";

/** The saved requests beside the checkout, and the test options that say if they are absent. */
export function sharedCaptures() {
  if (!existsSync(FOLDER)) return { cases: [], options: { skip: `${FOLDER} is not there` } };
  const located = ({ file, body, ...rest }) => ({
    ...rest,
    file: `${process.cwd()}/${FOLDER}/${file}`,
    body: body && `${process.cwd()}/${FOLDER}/${body}`,
  });
  return { cases: JSON.parse(readFileSync(`${FOLDER}/index.json`)).map(located), options: {} };
}

export const HOST = "h.example";
export const TARGET = "/in/shop?a=1";

const json = (value) => JSON.stringify(value, null, 2);
const base64 = (text) => Buffer.from(text).toString("base64");
const printed = (value) => inspect(value, { depth: 9, maxStringLength: null });
const eachLine = (text, prefix) => text.replace(/(?<=^|\n)(?=[^])/g, (_, at) => prefix(at));
const cgi = (name) => `HTTP_${name.toUpperCase().replaceAll("-", "_")}`;

/** As Python prints a `str`, or with `b` its bytes. */
function python(text, b = "") {
  const escape = (char) =>
    ({ "\n": "\\n", "\r": "\\r", "\t": "\\t", "'": "\\'", "\\": "\\\\" })[char] ??
    `\\x${char.charCodeAt(0).toString(16).padStart(2, "0")}`;
  const chars = b ? Buffer.from(text).toString("latin1") : text;
  return `${b}'${chars.replace(b ? /[^ -~]|['\\]/g : /[\p{Cc}'\\]/gu, escape)}'`;
}

/** Forms that hold the whole of a request: its method, its URL, its headers and its exact body. */
export function wholeForms(own, body) {
  const headers = { host: HOST, ...own, "content-length": `${Buffer.byteLength(body)}` };
  const pairs = Object.entries(headers);
  const each = (write, joint = "\n") => pairs.map((pair) => write(...pair)).join(joint);
  const lists = Object.fromEntries(pairs.map(([name, value]) => [name, [value]]));
  const [method, url, path] = ["POST", `https://${HOST}${TARGET}`, TARGET.split("?")[0]];
  const head = `POST ${TARGET} HTTP/1.1\n${each((name, value) => `${name}: ${value}`)}\n\n`;
  const [raw, wire] = [head + body, head.replaceAll("\n", "\r\n") + body];
  const other = "GET /health HTTP/1.1\r\nhost: h.example\r\n\r\n";
  const response = "HTTP/1.1 401 Unauthorized\r\ncontent-length: 2\r\n\r\nno";
  const event = { httpMethod: method, path, queryStringParameters: { a: "1" }, headers, body };
  const records = pairs.map(([name, value]) => ({ name, value }));
  return {
    "raw HTTP": wire,
    "raw HTTP with an editor's line break": `${raw}\n`,
    "a whole connection": `${other}${response}\r\n${wire}${response}`,
    "a message after prose": `This is what arrives:\n\n${raw}\n`,
    "a fenced message": `Why does this fail?\n\n~~~~http\n${raw}\n~~~~\n\nThanks!`,
    "a quoted message": eachLine(`${raw}\n`, () => "> "),
    "an indented message": eachLine(`${raw}\n`, () => "    "),
    "a log with times": eachLine(`up\n${raw}\ndown\n`, (at) => `2026-01-01T00:00:01.${at}Z `),
    "a log of two services": `db-1   | up\n${eachLine(`${raw}\n`, () => "web-1  | ")}db-1   | x\n`,
    "a log with colours": eachLine(`${raw}\n`, () => "\x1b[36mweb-1 |\x1b[0m "),
    "a message logged in one call": `2026/01/01 00:00:01 listening\n2026/01/01 00:00:02 ${wire}\n`,
    "a message in a structured log": `{"msg":"up"}\n${JSON.stringify({ level: 30, msg: wire })}\n`,
    "a message as Python's bytes": `DEBUG got ${python(wire, "b")}`,
    "an .http file": `@at = https://${HOST}\n### One\n// note\n${raw.replace(" /", " {{at}}/")}\n\n###\n`,
    JSON: json({ Method: "post", URL: url, Headers: lists, Body: body }),
    "JSON on a line of a log": `INFO\t${JSON.stringify(event)}\nEND`,
    "lines of JSON": [{ headers: { a: "b" } }, event].map((it) => JSON.stringify(it)).join("\n"),
    "JSON on the lines of a log": eachLine(json(event), (at) => `app[web.${at}]: `),
    "base64 in JSON": json({ ...event, body: base64(body), isBase64Encoded: true }),
    "a raw body beside a parsed one": json([{ method, url, headers, body: {}, raw_body: body }]),
    "a Buffer in JSON": json({
      req: { method, url, rawHeaders: pairs.flat() },
      body: Buffer.from(body),
    }),
    "headers among the fields": json({ ...headers, method, url, body }),
    HAR: json({
      log: {
        entries: [
          { request: { method: "GET", url, headers: [{ name: "authorization", value: "x" }] } },
          {
            request: { method, url, headers: records, postData: { text: body } },
            response: { headers: records, content: { text: "no" } },
          },
        ],
      },
    }),
    "a Postman collection": json({
      item: [
        {
          request: {
            method,
            url: { raw: url },
            header: pairs.map(([key, value]) => ({ key, value })),
            body: { mode: "raw", raw: body },
          },
        },
      ],
    }),
    "a whole message in JSON": json({
      requests: [{ request: { headers: lists, raw: base64(wire) } }],
    }),
    fetch: `await fetch(${JSON.stringify(url)}, ${json({ headers, body, method })});`,
    "an event as Node prints it": `INFO ${printed({ ...event, path: TARGET, multiValueHeaders: lists })}`,
    "an event as Python prints it": `{'body': ${python(base64(body))}, 'httpMethod': 'POST', 'path': '${TARGET}', 'headers': {${each((name, value) => `'${name}': '${value}'`, ", ")}}, 'isBase64Encoded': True}`,
    "lines that Python logged": `INFO POST ${url}\nINFO headers: [${each((name, value) => `(b'${name}', b'${value}')`, ", ")}]\nINFO body: ${python(body, "b")}\n`,
    "base64 with no flag": json({ ...event, body: base64(body) }),
    "a message with a label before its body": `${head}Body:\n${body}\n`,
    "a wrapped body": json({
      method,
      url,
      headers: records,
      body: { mimeType: "a/b", text: body },
    }),
    "lists of records": json({
      method,
      uri: TARGET,
      headers: Object.fromEntries(pairs.map(([key, value]) => [key, [{ key, value }]])),
      body: { inputTruncated: false, encoding: "base64", data: base64(body) },
    }),
    "a body in another record of a log": [{ req: { method, url, headers } }, { got: [body] }]
      .map((it) => JSON.stringify({ level: 30, ...it }))
      .join("\n"),
    "a head and a body as Python sends them": `send: ${python(wire.slice(0, -body.length), "b")}\nsend: ${python(body, "b")}\n`,
    "a body as Python wraps it": `{'body': ${python(body.slice(0, 4), "b")}\n         ${python(body.slice(4), "b")},\n 'method': 'POST', 'url': '${url}', 'headers': {${each((name, value) => `'${name}': '${value}'`, ", ")}}}`,
    "bytes as Go prints them": `POST ${url}\n${printed(headers)}\nbody: [${Buffer.from(body).join(" ")}]`,
    "a listing of a log's events": json({
      events: [{ message: "up" }, { message: printed({ ...event, path: TARGET }) }],
    }),
    "JSON in a CSV file": `time,message\n1,"${JSON.stringify(event).replaceAll('"', '""')}"\n`,
    logfmt: `level=info method=POST url=${url} ${each((name, value) => `${name}="${value}"`, " ")} body=${JSON.stringify(body)} status=401`,
  };
}

/** Forms that hold only its headers. */
export function headerForms(own) {
  const headers = { host: HOST, ...own, "user-agent": "Shop/1.0 (+https://shop.example)" };
  const pairs = Object.entries(headers);
  const each = (write, joint = "\n") => pairs.map((pair) => write(...pair)).join(joint);
  const list = each((name, value) => `${name}: ${value}`);
  return {
    "a list": `${list}\n\n`,
    "a list under a title": `Request Headers\n${list}\n`,
    "a list after a response's": `Response Headers\nhost: other\nx-a: b\nRequest Headers\n${list}`,
    "a Markdown list": each((name, value) => `- **${name}:** \`${value}\``),
    "a Markdown table": `| Name | Value |\n|---|---|\n${each((name, value) => `| ${name} | ${value} |`)}`,
    "a table": each((name, value) => `${name}\t${value}`),
    "aligned columns": each((name, value) => name.padEnd(30) + value),
    "a name and a value on two lines": each((name, value) => `${name}\n${value}`),
    "the same with colons": each((name, value) => `${name}:\n${value}`),
    YAML: `headers:\n${each((name, value) => `  ${name}: "${value}"`)}`,
    JSON: json(headers),
    "pairs in JSON": JSON.stringify(pairs),
    "JSON in a string": `msg="headers ${JSON.stringify(JSON.stringify(headers)).slice(1)}`,
    "req.headers": printed(headers),
    "req.headers without its braces": each((name, value) => `'${name}': '${value}',`),
    "req.rawHeaders": printed(pairs.flat()),
    "a Headers": printed(new Headers(headers)),
    "a Map": printed(new Map(pairs)),
    ".NET's pairs": each((name, value) => `[${name}, ${value}]`),
    records: printed(pairs.map(([name, value]) => ({ name, value }))),
    "a dump in a structured log": JSON.stringify({ message: printed(headers) }),
    "a dump in a log": eachLine(printed(headers), (at) => `12:00:${at} [info] `),
    "an environment": each((name, value) => `${cgi(name)}=${value}`),
    "CGI's variables in JSON": json(Object.fromEntries(pairs.map(([name, it]) => [cgi(name), it]))),
    "PHP's var_dump": `array(4) {\n${each((name, value) => `  ["${cgi(name)}"]=>\n  string(${value.length}) "${value}"`)}\n}`,
    "PHP's print_r of lists": `Array\n(\n${each((name, value) => `  [${name}] => Array\n    (\n      [0] => ${value}\n    )\n`)}\n)`,
    "Ruby's hash": `{${each((name, value) => `"${cgi(name)}" => "${value}"`, ", ")}}`,
    "Elixir's list": `[${each((name, value) => `{"${name}", "${value}"}`, ", ")}]`,
    "Go's map": `map[${each((name, value) => `${name}:[${value}]`, " ")}]`,
    "Go's %#v": `http.Header{${each((name, value) => `"${name}":[]string{"${value}"}`, ", ")}}`,
    "Java's map": `{${each((name, value) => `${name}=${value}`, ", ")}}`,
    "Spring's headers": `[${each((name, value) => `${name}:"${value}"`, ", ")}]`,
    "curl -v": `* Connected\n> POST / HTTP/2\n${eachLine(list, () => "> ")}\n>\n< HTTP/2 401\n< host: other\n`,
  };
}
