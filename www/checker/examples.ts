// Each example is signed when it is chosen, with a new secret, so a good one is also fresh.

import { sign } from "../../npm/verify/index.js";
import { generateSecret } from "../../npm/verify/samples.js";
import type { Filling } from "./check-fields.js";
import { element, type Tone } from "../shared/dom.js";
import { titleOf } from "./sender-field.js";

const EVENTS = {
  sursa: { id: "evt_01", type: "card.verified" },
  feeder: { message_id: "m-01", post: { title: "Release notes" } },
  usher: { type: "user.created", data: { id: "user_01" } },
};
type Name = keyof typeof EVENTS;

interface Accident {
  label: string;
  tone: Tone;
  hoursAgo?: number;
  body?: (body: string) => string;
  secret?: (secret: string) => string;
}

const NONE: Accident = { label: "valid", tone: "good" };
const ACCIDENTS: Record<Name, Accident[]> = {
  sursa: [
    {
      label: "reformatted",
      tone: "bad",
      body: (body) => JSON.stringify(JSON.parse(body), null, 2),
    },
    { label: "from yesterday", tone: "warn", hoursAgo: 19 },
  ],
  feeder: [{ label: "quoted secret", tone: "bad", secret: (secret) => `"${secret}"` }],
  usher: [{ label: "extra newline", tone: "bad", body: (body) => `${body}\n` }],
};

function example(sender: Name, accident: Accident): Filling {
  const { secret } = generateSecret(sender);
  const timestamp = new Date(Date.now() - (accident.hoursAgo ?? 0) * 3_600_000);
  const { headers, body } = sign({
    sender,
    secret,
    timestamp,
    id: "evt_01",
    body: JSON.stringify(EVENTS[sender]),
  });
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}`);
  const head = [`POST /hooks/${sender} HTTP/1.1`, `user-agent: ${titleOf(sender)}`, ...lines];
  return {
    request: [...head, "", accident.body?.(body) ?? body].join("\n"),
    secret: accident.secret?.(secret) ?? secret,
    isExample: true,
  };
}

export function exampleButtons(show: (example: Filling) => void): HTMLElement[] {
  return (Object.keys(EVENTS) as Name[]).map((sender) => {
    const title = titleOf(sender);
    const buttons = [NONE, ...ACCIDENTS[sender]].map((accident) => {
      const attributes = { class: accident.tone, "aria-label": `${title}: ${accident.label}` };
      const button = element("button", attributes, accident.label);
      button.addEventListener("click", () => show(example(sender, accident)));
      return button;
    });
    return element(
      "div",
      { class: "actions" },
      element("span", { class: "hint" }, `Try ${title}`),
      ...buttons,
    );
  });
}
