// What the console can do to a source. One action runs at a time, and each ends in a line that
// says what happened.

import { byId, element, fill, type Tone } from "../shared/dom.js";
import { count } from "../shared/words.js";
import { call, request } from "./api.js";
import { confirmed } from "./dialog.js";
import type { FeedResult, Filter, Replayed } from "../../npm/shared/admin-replies.js";
import { button, instant, note, stored } from "./widgets.js";

const HAND_OVER_MS = 1500;
let changed: () => void;
let busy = false;

export function whenChanged(listener: () => void): void {
  changed = listener;
}

function say(tone: Tone, text: string): void {
  const dismiss = button("dismiss", "Dismiss", () => fill(byId("outcome")), { class: "quiet" });
  fill(byId("outcome"), note(tone, text), dismiss);
}

/** `work` gives what to say if it changed anything. */
async function act(name: string, work: () => Promise<string | void>): Promise<void> {
  if (busy) return;
  busy = true;
  fill(byId("outcome"));
  try {
    const outcome = await work();
    if (!outcome) return;
    say("good", outcome);
    // A second look shows what the outbox made of it.
    setTimeout(changed, HAND_OVER_MS);
  } catch (error) {
    say("bad", `Could not ${name}: ${(error as Error).message}`);
  } finally {
    busy = false;
  }
  changed();
}

export const setPaused = (source: string, paused: boolean) =>
  act(paused ? "pause" : "resume", async () => {
    await request("POST", [source, paused ? "pause" : "resume"]);
    return `${paused ? "Paused" : "Resumed"} \`${source}\``;
  });

export const reconcile = (source: string) =>
  act("reconcile", async () => {
    const since = element("input", { type: "datetime-local" });
    const label = element("label", {}, "Since (if empty, from where it left off)", since);
    const text = "This reads the sender’s feed, and stores any event that no delivery brought.";
    if (!(await confirmed(`Reconcile ${source}`, "Reconcile", text, label))) return;
    say("neutral", "Reading the feed…");
    const feed = await call<FeedResult>("POST", [source, "reconcile"], {
      since: instant(since.value),
    });
    if (feed.error) throw new Error(feed.error);
    return `Found ${count(feed.admitted, "missing event")}${feed.finished ? "" : " so far. The rest is read in the background"}`;
  });

export const replayEvent = (source: string, sequence: number) =>
  act("replay", async () => {
    const text =
      "It is handed over again under the same key, so a consumer that dedupes may drop it. To have it run again, use hooksill replay --as-new.";
    if (!(await confirmed("Replay this event?", "Replay", text))) return;
    await request("POST", [source, "events", sequence, "replay"]);
    return "Replayed 1 event";
  });

export const replayMatching = (source: string, filter: Filter) =>
  act("finish the replay", async () => {
    const { replayed, skipped } = await replayPages(source, filter, true);
    const skips =
      skipped > 0 &&
      `This skips ${count(skipped, "event")}, waiting, not wanted or without a body.`;
    if (replayed === 0) return say("warn", `Nothing to replay. ${skips || "No event matches."}`);
    fill(byId("outcome"));
    const terms = Object.entries(filter).map(([key, value]) =>
      element("li", {}, `${key} `, stored(value)),
    );
    const text = `A dry run found ${count(replayed, "event")} to hand over again in ${source}, with:`;
    if (
      !(await confirmed(
        `Replay ${count(replayed, "event")}?`,
        "Replay",
        text,
        element("ul", {}, ...terms),
        skips,
      ))
    )
      return;
    return `Replayed ${count((await replayPages(source, filter, false)).replayed, "event")}`;
  });

async function replayPages(source: string, filter: Filter, dryRun: boolean): Promise<Replayed> {
  const total: Replayed = { replayed: 0, skipped: 0, dryRun, next: null };
  do {
    say(
      "neutral",
      `${dryRun ? "Counting" : "Replaying"}: ${count(total.replayed, "event")} so far`,
    );
    const page = await call<Replayed>("POST", [source, "replay"], {
      ...filter,
      dryRun,
      after: total.next,
    });
    total.replayed += page.replayed;
    total.skipped += page.skipped;
    total.next = page.next;
  } while (total.next !== null);
  return total;
}

export const eraseBody = (source: string, sequence: number) =>
  act("erase the body", async () => {
    const text =
      "The body and headers are gone for good, and the event can no longer be replayed. Its id is kept, so a duplicate is still known.";
    if (!(await confirmed("Erase this event’s body?", "Erase", text))) return;
    await request("DELETE", [source, "events", sequence, "body"]);
    return "Erased the body";
  });

export const downloadBody = (source: string, sequence: number) =>
  act("download the body", async () => {
    const bytes = await (await request("GET", [source, "events", sequence, "body"])).arrayBuffer();
    // With the sender's content type, the blob could open as a page of this origin.
    const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
    element("a", { href, download: `${source}-${sequence}.bin` }).click();
    URL.revokeObjectURL(href);
  });
