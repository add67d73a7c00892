// The sources whose data is recorded, and a Worker that opens a recording.

import { readFileSync } from "node:fs";
import { request } from "node:http";
import { once } from "node:events";
import { adminOf, startBackend, VARS } from "../support/backend.js";
import { OTHER_SECRET, standard } from "../support/deliveries.js";
import { serve } from "../support/server.js";
import { startWorker } from "../support/workerd.js";

export const MINUTE = 60_000;
/** More than one row holds. */
export const LARGE_BODY = `${"x".repeat(1024 * 1024)}, and the rest`;

const recorded = (file) => readFileSync(`tests/released/1/${file}`, "utf8");
export const RECORDING = JSON.parse(recorded("recording.json"));

/** `orders` forwards in order and has a feed. `audit` goes to the queue. */
export async function startReceiver(t, options) {
  const backend = await startBackend(t);
  const feed = { requests: [], reply: () => ({ data: [], has_more: false }) };
  const url = await serve(t, (incoming, response) => {
    const query = Object.fromEntries(new URL(incoming.url, "http://feed").searchParams);
    feed.requests.push(query);
    const page = feed.reply(query);
    response.writeHead(page ? 200 : 500).end(JSON.stringify(page));
  });
  const sources = {
    orders: {
      sender: "sursa",
      forward: backend.url,
      order: "/object/id",
      retry: [0],
      feed: { url },
    },
    audit: { sender: "usher", retry: [], dedupe_days: 1, keep_days: 0 },
  };
  const vars = { ...VARS, ORDERS_API_KEY: "made-up", ORDERS_WEBHOOK_SECRET_PREVIOUS: OTHER_SECRET };
  const worker = await startWorker(t, sources, { vars, kv: false, ...options });
  const clock = { skew: 0, now: () => new Date(Date.now() + clock.skew) };

  /** Moves the Worker's clock, which then runs on unless `faults.now` stops it. */
  function travel(time, faults) {
    clock.skew = time - Date.now();
    return worker.faults({ skew: clock.skew, ...faults });
  }

  /** Unlike `fetch`, this adds no header of its own to what is stored. */
  async function send(source, delivery) {
    const { headers, body } = standard({ time: clock.now(), ...delivery });
    const posting = request(`${worker.origin}/hooks/${source}`, { method: "POST", headers });
    const [response] = await once(posting.end(body), "response");
    return `${response.resume().statusCode} ${response.headers["hooksill-result"]}`;
  }

  const admin = { orders: adminOf(worker, "orders"), audit: adminOf(worker, "audit") };
  return { worker, backend, feed, admin, clock, travel, send };
}

/** The recorded ledgers, in this Worker, at the time when they were dumped. */
export async function openRecording(t) {
  const receiver = await startReceiver(t);
  await receiver.travel(RECORDING.time);
  for (const source of ["orders", "audit"]) {
    await receiver.worker.sql(source, recorded(`${source}.sql`).trim());
  }
  return receiver;
}

/** One of Sursa's events, about a card as it was at that minute. */
export function cardEvent(card, minute, sequence) {
  return JSON.stringify({
    type: "card.updated",
    created_at: `2026-10-01T08:${String(minute).padStart(2, "0")}:00Z`,
    sequence,
    object: { type: "card", id: card },
  });
}

/** What the edge is asked while its calls are recorded, one call for each. */
export function edgeRequests({ worker, admin, send }, bodyPath) {
  const delivery = { id: "over the wire", body: cardEvent("c9", 30, 90) };
  const download = async (path) => {
    const response = await worker.request(path);
    return response.ok ? (await response.text()).length : response.status;
  };
  return {
    new: () => send("orders", delivery),
    duplicate: () => send("orders", delivery),
    download: () => download(bodyPath),
    wrongDownload: () => download(`${bodyPath}0`),
    admin: async () => (await admin.orders("GET /events?limit=1")).status,
  };
}
