// The names that tools give to the parts of a request.

import { tools } from "../verify/wasm/tools.js";

interface Known {
  all: Set<string>;
  signatures: Set<string>;
}

const COMMON = ["host", "accept", "cookie", "connection", "content-type", "content-length"];
let known: Known | undefined;

/** The headers that the built-in senders use. */
export function knownHeaders(): Known {
  return (known ??= tools((core) => ({
    all: new Set([...COMMON, ...core.headerNames(false)]),
    signatures: new Set(core.headerNames(true)),
  })));
}

/** As it was sent: CGI's `HTTP_X_SIGNATURE` is `x-signature`. */
export function headerName(written: string): string {
  const name = written.toLowerCase();
  if (!name.includes("_")) return name;
  const hyphenated = name.replace(/^http_/, "").replaceAll("_", "-");
  return name.startsWith("http_") || knownHeaders().all.has(hyphenated) ? hyphenated : name;
}

export function looksLikeHeader(written: string): boolean {
  const name = headerName(written);
  return /^[a-z][a-z\d]*-[\w-]*[a-z\d]$/.test(name) || knownHeaders().all.has(name);
}

/** `raw_body`, `rawBody` and `Raw Body` are one field. */
export const fieldName = (written: string): string =>
  written.toLowerCase().replace(/[^a-z\d]/g, "");

const list = (names: string) => names.split(" ");

/** In each list, the first that is present counts. */
export const FIELDS = {
  headers: list("multivalueheaders headers header requestheaders httpheaders rawheaders"),
  body: list(
    "rawbody bodyraw bodybase64 base64body bodyb64 rawpayload rawcontent rawpostdata body requestbody " +
      "payload requestpayload postdata",
  ),
  /** These hold a body only beside the headers. */
  vagueBody: list("content data text json"),
  base64: list("isbase64encoded isbase64 base64encoded base64 bodyencoding encoding"),
  method: list("method httpmethod requestmethod"),
  url: list(
    "requesturl fullurl webhookurl originalurl url requesturi uri rawpath fullpath path pathinfo",
  ),
  query: list(
    "rawquerystring querystring rawquery multivaluequerystringparameters " +
      "querystringparameters query",
  ),
  host: list("authority domainname hostname"),
  scheme: list("scheme"),
};

const ALL_FIELDS = new Set(Object.values(FIELDS).flat());

export const isField = (written: string): boolean => ALL_FIELDS.has(fieldName(written));
export const isBodyField = (written: string): boolean => FIELDS.body.includes(fieldName(written));
