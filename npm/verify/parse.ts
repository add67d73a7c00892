// What an event's `json()` and `form()` do.

/** GitHub and Slack can send their JSON as a form's one field. Beside others, it might be unsigned. */
export function parseJson<T>(text: string): T {
  const isWrapped = text.startsWith("payload=") && !text.includes("&");
  return JSON.parse(isWrapped ? parseForm(text).get("payload")! : text);
}

export function parseForm(text: string): URLSearchParams {
  if (/^\s*([[{<"]|--)/.test(text)) throw new TypeError("the body is not a URL-encoded form");
  return new URLSearchParams(text);
}
