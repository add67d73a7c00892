import {
  type Admin,
  ADMIN_OPTIONS,
  connect,
  type EventDetail,
  FILTER_OPTIONS,
  filterOf,
  type Query,
  Refused,
  type Replayed,
  type EventSummary,
  TOKEN_HELP,
} from "../admin.js";
import { command, EXIT, Failure, flag, text } from "../command.js";
import { eventPath, listEvents, MAX_LISTED } from "./events.js";
import { localForwarder } from "../forward.js";
import { sourceName } from "../rules.js";
import { count, inline, note, print, printJson, progress } from "../terminal.js";

interface Tally {
  replayed: number;
  skipped: number;
  failed: number;
}

const SKIPPED: Replayed = { replayed: 0, skipped: 1, dryRun: true, next: null };

interface Selection {
  source: string;
  sequence: string | undefined;
  filter: Query;
  dryRun: boolean;
  asNew: boolean;
}

export const replay = command({
  operands: "<source> [sequence]",
  summary: "Hand events over again",
  details: `Give one event's sequence, or a filter. Events go again, oldest first, to the destinations
that wanted them, or to --destination if its filter takes them. A consumer that dedupes takes only
what it missed, unless you add --as-new.
With --to they are posted from this machine instead, and the Worker's record stays as it
is. They are then signed by Standard Webhooks, with <SOURCE>_FORWARD_SECRET or FORWARD_SECRET.
${TOKEN_HELP}

  hooksill replay stripe --state dead --dry-run
  hooksill replay stripe --destination billing --type 'invoice.*' --as-new
  hooksill replay stripe 42 --to http://localhost:3000/webhooks`,
  options: {
    ...FILTER_OPTIONS,
    "as-new": flag("Use a new idempotency key, so that a consumer that dedupes runs again"),
    "dry-run": flag("Only count the events"),
    to: text("url", "Post them to this URL on this machine"),
    ...ADMIN_OPTIONS,
  },
  async run([name, sequence], values) {
    const [filter, dryRun] = [filterOf(values), values["dry-run"] ?? false];
    // One event may be sent to one destination.
    const narrows = Object.keys(filter).some((name) => name !== "destination" || !sequence);
    if ((sequence !== undefined) === narrows) {
      throw new Failure("give either an event's sequence or a filter, such as --state dead");
    }
    const selection = {
      source: sourceName(name),
      sequence,
      filter,
      dryRun,
      asNew: !!values["as-new"],
    };
    const admin = await connect(values);
    const tally = { replayed: 0, skipped: 0, failed: 0 };
    try {
      if (values.to === undefined) await replayInWorker(admin, selection, tally);
      else await replayLocally(admin, selection, values.to, tally);
    } catch (error) {
      if (tally.replayed > 0) note(`Stopped part of the way. ${summary(tally, dryRun)}`);
      throw error;
    }
    if (values.json) printJson({ ...tally, dryRun });
    else print(summary(tally, dryRun));
    return tally.failed > 0 ? EXIT.failed : EXIT.ok;
  },
});

async function replayInWorker(admin: Admin, selection: Selection, tally: Tally): Promise<void> {
  const { source, sequence, filter, dryRun, asNew } = selection;
  const path = `${sequence === undefined ? `/${source}` : eventPath(source, sequence)}/replay`;
  let after: number | null = null;
  let warning;
  do {
    const query: Query = {
      ...filter,
      after,
      dryRun: dryRun || undefined,
      asNew: asNew || undefined,
    };
    const page = await admin.post<Replayed>(path, query).catch((error: unknown) => {
      // The Worker refuses one event that it would skip among many.
      if (dryRun && error instanceof Refused && error.code === "conflict") return SKIPPED;
      throw error;
    });
    tally.replayed += page.replayed;
    tally.skipped += page.skipped;
    after = page.next;
    warning ??= page.warning;
    if (after !== null) progress(`${count(tally.replayed, "event")} so far…`);
  } while (after !== null);
  if (warning) note(inline(warning));
}

async function replayLocally(
  admin: Admin,
  { source, sequence, filter, dryRun, asNew }: Selection,
  to: string,
  tally: Tally,
): Promise<void> {
  const forward = localForwarder(admin.project, to, {
    source,
    destination: filter.destination,
    asNew,
  });
  const { events, next } =
    sequence === undefined
      ? await listEvents(admin, source, filter, MAX_LISTED)
      : { events: [await admin.get<EventSummary>(eventPath(source, sequence))], next: null };
  if (next !== null)
    throw new Failure(`over ${count(MAX_LISTED, "event")} match. Narrow the filter`);

  async function deliver(path: string): Promise<keyof Tally> {
    const event = await admin.get<EventDetail>(path);
    const { ok, status } = await forward(event, await admin.download(`${path}/body`));
    if (!ok) note(`Event ${event.sequence} was answered with ${status}.`);
    return ok ? "replayed" : "failed";
  }

  for (const [done, event] of events.toReversed().entries()) {
    progress(`${done} of ${count(events.length, "event")}…`);
    if (!event.hasBody) tally.skipped++;
    else if (dryRun) tally.replayed++;
    else tally[await deliver(eventPath(source, event.sequence))]++;
  }
}

function summary({ replayed, skipped, failed }: Tally, dryRun: boolean): string {
  return [
    `${dryRun ? "Would replay" : "Replayed"} ${count(replayed, "event")}.`,
    skipped && `Skipped ${skipped}, still waiting, not wanted or with no body.`,
    failed && `${failed} failed.`,
  ]
    .filter(Boolean)
    .join(" ");
}
