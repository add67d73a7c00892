// What a source's health means: in a word for its card, and in full.

import { type Child, element, type Tone } from "../shared/dom.js";
import { fact, part } from "../shared/parts.js";
import { count, size } from "../shared/words.js";
import { reconcile, setPaused } from "./actions.js";
import type {
  Counts,
  FeedResult,
  Health,
  LedgerHealth,
  State,
} from "../../npm/shared/admin-replies.js";
import { actions, button, fromNow, note, TONES } from "./widgets.js";

/** The paused destinations of a source that is not paused as a whole. */
const pausedAlone = ({ paused, destinations }: LedgerHealth) =>
  Object.keys(destinations).filter((name) => !paused && destinations[name]?.paused);

const ROUTES: Record<string, string> = {
  queue: "sent to the queue",
  forward: "forwarded",
  service: "sent to a service",
  workflow: "sent to a workflow",
};

/** The ledger, if events go through it. A `kv` source's holds only rejections. */
export const eventLedger = ({ dedupe, ledger }: Health) => (dedupe === "kv" ? null : ledger);

/** The worst that is true. */
export function condition(health: Health): [Tone, string] {
  const { mistake, ledgerError } = health;
  const ledger = eventLedger(health);
  if (mistake) return ["bad", "Not set up"];
  if (ledgerError) return ["bad", "No answer"];
  if (!ledger) return ["neutral", "KV only"];
  if (ledger.paused || pausedAlone(ledger).length > 0) return ["warn", "Paused"];
  if (ledger.heldUntil) return ["warn", "Held"];
  if (ledger.counts.dead) return ["bad", `${ledger.counts.dead.toLocaleString("en")} dead`];
  if (ledger.feed?.error) return ["warn", "Feed failing"];
  if (ledger.counts.waiting)
    return ["warn", `${ledger.counts.waiting.toLocaleString("en")} waiting`];
  return ["good", "Healthy"];
}

export function healthCard(health: Health, showState: (state: State) => void): Child[] {
  const { source, sender, destination, destinations } = health;
  const ledger = eventLedger(health);
  const names = Object.keys(destinations);
  const route = [
    `/hooks/${source}`,
    sender && `signed as ${sender}`,
    destination && names.length === 1
      ? ROUTES[destination]
      : names.length > 0 && `sent to ${names.join(", ")}`,
  ];
  const warnings = warningsOf(health).filter(Boolean);
  return [
    element(
      "div",
      { class: "part heading" },
      element("h2", {}, source),
      element("p", { class: "hint" }, route.filter(Boolean).join(" · ")),
      !!ledger &&
        actions(
          button("pause", ledger.paused ? "Resume" : "Pause", () =>
            setPaused(source, !ledger.paused),
          ),
          button("reconcile", "Reconcile…", () => reconcile(source)),
        ),
    ),
    warnings.length > 0 && part(...warnings),
    !!ledger && figures(source, ledger, showState),
  ];
}

function warningsOf({ mistake, dedupe, ledgerError, ledger }: Health): Child[] {
  return [
    !!mistake && note("bad", mistake),
    !!ledgerError && note("bad", `The ledger did not answer: ${ledgerError}`),
    dedupe === "kv" &&
      note(
        "neutral",
        'With `dedupe = "kv"`, events go straight to the queue, and none is kept to show.',
      ),
    ledger?.paused &&
      note("warn", "Paused. Events are stored and acknowledged, and wait until you resume."),
    ...(ledger ? pausedAlone(ledger) : []).map((name) =>
      note("warn", `The destination \`${name}\` is paused. \`hooksill resume\` restarts it.`),
    ),
    !!ledger?.heldUntil &&
      note(
        "warn",
        `A destination is failing, so its events are held. The next try is ${fromNow(ledger.heldUntil)}.`,
      ),
    !!ledger?.feed?.error && note("warn", `The feed could not be read: ${ledger.feed.error}`),
  ];
}

function figures(
  source: string,
  ledger: LedgerHealth,
  showState: (state: State) => void,
): HTMLElement {
  const { counts, oldestWaitingAt, previousSecretNeededAt: neededAt } = ledger;
  const total = (name: string, state: keyof Counts, hint?: Child) => {
    const amount = counts[state].toLocaleString("en");
    const link = button(`count-${state}`, amount, () => showState(state), {
      class: "link",
      "aria-label": `Show ${amount} ${state} in ${source}`,
    });
    return fact(name, link, hint, counts[state] ? TONES[state] : "neutral");
  };
  return element(
    "dl",
    { class: "part facts" },
    total("Delivered", "delivered"),
    total("Waiting", "waiting", !!oldestWaitingAt && `oldest came ${fromNow(oldestWaitingAt)}`),
    total("Dead", "dead"),
    feedFact(ledger.feed),
    fact("Previous secret", neededAt ? `Needed ${fromNow(neededAt)}` : "Never needed"),
    fact("Storage", size(ledger.storageBytes)),
  );
}

function feedFact(feed: FeedResult | null): HTMLElement {
  if (!feed) return fact("Feed", "Not read");
  const verb = feed.error ? "Failed" : feed.finished ? "Read" : "Partly read";
  const found = `found ${count(feed.admitted, "missing event")}`;
  return fact("Feed", `${verb} ${fromNow(feed.at)}`, found, feed.error ? "bad" : "neutral");
}
