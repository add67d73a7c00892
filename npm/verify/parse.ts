// What an event's `json()` and `form()` do.

/** GitHub and Slack can send their JSON in a form's `payload` field. */
export function parseJson<T>(text: string): T {
  return JSON.parse((isForm(text) && new URLSearchParams(text).get("payload")) || text);
}

export function parseForm(text: string): URLSearchParams {
  if (isForm(text)) return new URLSearchParams(text);
  throw new TypeError("the body is not a URL-encoded form");
}

const isForm = (text: string) => !/^\s*([[{<"]|--)/.test(text);
