// One source's run: its sender, a forger and an operator, and what reached the user.

import { createHmac } from "node:crypto";
import { adminOf } from "../support/backend.js";
import { OTHER_SECRET, SECRET, standard } from "../support/deliveries.js";
import { seeded } from "../support/random.js";

export const EVENTS = 24;
const KINDS = ["paid", "paid", "paid", "paid.late", "sent", "sent", "odd", "noise"];
const TRIES = 8;

const secretOf = (tenant) =>
  tenant ? `whsec_${Buffer.from(`a made-up key for ${tenant}`).toString("base64")}` : SECRET;

export class Story {
  /** What a destination took, in order. */
  taken = [];
  broken = new Set();
  feed = [];
  counts = {};

  constructor(seed, plan) {
    Object.assign(this, { name: `s${seed}`, plan, dice: seeded(seed) });
    const { tenants } = plan;
    this.isKv = plan.deploys[0].dedupe === "kv";
    this.events = Array.from({ length: EVENTS }, (_, number) => ({
      id: `e${Math.floor(number / tenants.length)}`,
      tenant: tenants[number % tenants.length],
      type: this.dice.pick(KINDS),
      customer: this.dice.pick(["a", "b", "c"]),
      // Not left to the dice, so that every run with a feed has some.
      isOnlyInFeed: plan.hasFeed && number % 8 === 5,
      accepted: 0,
    }));
  }

  check(holds, broken) {
    if (!holds) this.broken.add(broken);
  }

  count(name, more = 1) {
    this.counts[name] = (this.counts[name] ?? 0) + more;
  }

  eventOf({ id, tenant }) {
    return this.events.find((event) => event.id === id && event.tenant === (tenant ?? null));
  }

  async begin(worker) {
    Object.assign(this, { worker, admin: adminOf(worker, this.name) });
    await this.setTenants(false);
  }

  /** With `isWrong`, the first tenant gets a wrong secret. */
  async setTenants(isWrong) {
    for (const [place, tenant] of this.plan.tenants.filter(Boolean).entries()) {
      const secrets = [isWrong && place === 0 ? OTHER_SECRET : secretOf(tenant)];
      await this.admin(`PUT /tenants/${tenant}`, { secrets });
    }
  }

  async tell(events) {
    const others = [this.plan.hasForger && this.forge(), !this.isKv && this.operate()];
    await Promise.all([this.sendAll(events), ...others]);
  }

  async sendAll(events) {
    // Sursa sends strictly in order.
    if (this.plan.sender !== "sursa") await Promise.all(events.map((event) => this.send(event)));
    else for (const event of events) await this.send(event);
  }

  async send(event) {
    const { id, type, customer } = event;
    event.createdAt = Date.now();
    const created_at = new Date(event.createdAt).toISOString();
    event.json = JSON.stringify({ id, message_id: id, type, customer, created_at });
    if (this.plan.hasFeed) this.feed.push(event);
    if (event.isOnlyInFeed) return;
    for (let tries = 0; tries < TRIES; tries++) {
      const copies = Array.from({ length: this.dice.below(10) === 0 ? 3 : 1 });
      if ((await Promise.all(copies.map(() => this.attempt(event)))).includes(true)) return;
    }
  }

  /** Says whether the sender is done with the event. */
  async attempt(event) {
    const isAlike = (other) => other.json && other.tenant === event.tenant;
    const others = Array.from({ length: this.plan.batches ? this.dice.below(6) : 0 });
    const events = [event, ...others.map(() => this.dice.pick(this.events)).filter(isAlike)];
    const signal = this.dice.below(20) === 0 ? AbortSignal.timeout(this.dice.below(200)) : null;
    const request = this.signed(event, this.bodyOf(events), secretOf(event.tenant));
    const answer = await this.post(event, { ...request, signal }).catch((error) => {
      if (!signal?.aborted) throw error;
      return "hung up";
    });
    if (answer.startsWith("401") && this.plan.hasWrongSecret) return this.dice.below(4) > 0;
    this.check(/^(200|503|hung up)/.test(answer), `a good delivery got ${answer}`);
    if (!answer.startsWith("200")) return false;
    for (const one of events) one.isAcknowledged = true;
    if (answer === "200 accepted" && events.length === 1) event.accepted++;
    return this.dice.below(10) > 0;
  }

  bodyOf(events) {
    return this.plan.batches ? `[${events.map(({ json }) => json)}]` : events[0].json;
  }

  signed({ id }, body, secret) {
    if (this.plan.sender !== "feeder") return standard({ id, body, secrets: [secret] });
    const signature = createHmac("sha256", secret).update(body).digest("hex");
    return { body, headers: { "x-feeder-signature": `sha256=${signature}` } };
  }

  async post({ tenant }, { headers, body, signal }) {
    this.count("deliveries");
    const path = `/hooks/${this.name}/${tenant ?? ""}`;
    const response = await this.worker.request(path, { method: "POST", headers, body, signal });
    const text = await response.text();
    return `${response.status} ${response.headers.get("hooksill-result") ?? JSON.parse(text).error}`;
  }

  /** With another tenant's key, and with a changed body. */
  async forge() {
    const event = this.dice.pick(this.events);
    const body = JSON.stringify({ id: event.id, message_id: event.id, type: "paid", forged: true });
    for (const request of [
      this.signed(event, body, secretOf(event.tenant === "north" ? "south" : "north")),
      { ...this.signed(event, "{}", secretOf(event.tenant)), body },
    ]) {
      const answer = await this.post(event, request);
      this.check(/^(401 signature_mismatch|503)/.test(answer), `1: a forgery got ${answer}`);
      this.count("forged");
    }
  }

  /** Any of it may fail. */
  async operate() {
    for (let left = this.dice.below(4); left > 0; left--) {
      const event = this.dice.pick(this.events);
      const only = `id=${event.id}${event.tenant ? `&tenant=${event.tenant}` : ""}`;
      const line = this.dice.pick([
        "POST /pause",
        "POST /resume",
        "POST /reconcile",
        "POST /replay?state=dead",
        `POST /replay?${only}`,
        `POST /discard?${only}`,
        `POST /erase?${only}`,
        "GET /",
      ]);
      event.isGivenUp ||= /discard|erase/.test(line);
      const { erased, replayed = 0 } = await this.admin(line);
      event.isErased ||= erased === 1;
      this.count("replayed", replayed);
      this.count("erased", Number(erased === 1));
    }
  }

  /** Sursa's, oldest first. */
  feedPage(query) {
    const since = Date.parse(query.get("created_since"));
    const listed = this.feed.filter(({ createdAt }) => createdAt >= since);
    return `{"data":[${listed.map(({ json }) => json)}],"has_more":false}`;
  }
}
