import { gatherEvents } from "../../shared/pages.js";
import {
  type Admin,
  ADMIN_OPTIONS,
  connect,
  type EventDetail,
  type EventPage,
  FILTER_OPTIONS,
  filterOf,
  type Query,
  TOKEN_HELP,
} from "../admin.js";
import { command, EXIT, Failure, flag, text, wholeNumber } from "../command.js";
import { sourceName } from "../rules.js";
import { count, note, print, printJson, progress, table } from "../terminal.js";

export const MAX_LISTED = 100_000;
const PAGE = 200;

export const events = command({
  operands: "<source> [sequence]",
  summary: "List a source's events, or show one",
  details: `The list is newest first. One event comes with its headers, attempts and body.
${TOKEN_HELP}

  hooksill events stripe --state dead --since 2026-11-02
  hooksill events stripe --destination billing --type 'invoice.*'
  hooksill events stripe 42 --body > body.json`,
  options: {
    ...FILTER_OPTIONS,
    limit: text("count", `How many to list: 50, or up to ${MAX_LISTED}`),
    before: text("sequence", "Only events older than this one"),
    body: flag("Print only the event's body: the exact bytes, unless to a terminal"),
    ...ADMIN_OPTIONS,
  },
  async run([name, sequence], values) {
    const source = sourceName(name);
    const admin = await connect(values);
    if (sequence === undefined) {
      if (values.body) throw new Failure("--body needs an event's sequence");
      const limit = wholeNumber(values.limit ?? "50", "--limit", MAX_LISTED);
      const query = { ...filterOf(values), before: values.before };
      const listing = await listEvents(admin, source, query, limit);
      if (values.json) printJson(listing);
      else printListing(listing, values.destination);
    } else if (Object.keys(filterOf(values)).length > 0) {
      throw new Failure("give either an event's sequence or a filter");
    } else if (values.body) {
      const body = await admin.download(`${eventPath(source, sequence)}/body`);
      if (process.stdout.isTTY) print(body.toString());
      else process.stdout.write(body);
    } else {
      const event = await admin.get<EventDetail>(eventPath(source, sequence));
      (values.json ? printJson : printEvent)(event);
    }
    return EXIT.ok;
  },
});

export function eventPath(source: string, sequence: string | number): string {
  const what = "the sequence (for the sender's id, use --id)";
  return `/${source}/events/${wholeNumber(String(sequence), what)}`;
}

export function listEvents(
  admin: Admin,
  source: string,
  query: Query,
  most: number,
): Promise<EventPage> {
  return gatherEvents(most, (next, found) => {
    if (next !== undefined) progress(`Listed ${count(found, "event")}…`);
    const [before, limit] = [next ?? query.before, Math.min(PAGE, most - found)];
    return admin.get<EventPage>(`/${source}/events`, { ...query, before, limit });
  });
}

function printListing({ events, next }: EventPage, destination?: string): void {
  if (events.length === 0) return note("No events match.");
  const rows = events.map((event) => {
    const { state, tries } = destination
      ? (event.destinations[destination.trim()] ?? { state: "skipped", tries: 0 })
      : event;
    return [event.sequence, event.receivedAt, state, tries, event.type, event.id];
  });
  print(table([["SEQUENCE", "RECEIVED", "STATE", "TRIES", "TYPE", "ID"], ...rows]));
  if (next !== null) note(`For older ones, add --before ${next}`);
}

function printEvent(event: EventDetail): void {
  const fields = table([
    ["Sequence", event.sequence],
    ["Id", event.id],
    ["Type", event.type],
    ["Key", event.key],
    ["Received", event.receivedAt],
    ["Origin", event.origin + (event.stale ? ", after a newer event for its object" : "")],
    ["State", event.state],
  ]);
  const handOvers = Object.entries(event.destinations).map(([name, { state, tries, dueAt }]) => [
    name,
    state,
    tries === 1 ? "1 try" : `${tries} tries`,
    dueAt ? `next try at ${dueAt}` : "",
  ]);
  const attempts = event.attempts.map(({ at, destination, ok, status, ms, detail }) => [
    at,
    destination,
    ok ? "ok" : "failed",
    status ?? "",
    `${ms} ms`,
    detail ?? "",
  ]);
  const absent = event.hasBody ? "It is long or binary: add --body." : "It is no longer stored.";
  const sections = [
    fields,
    `Destinations:\n${table(handOvers, "  ") || "  none wanted it"}`,
    `Attempts:\n${table(attempts, "  ") || "  none"}`,
    `Headers:\n${table(Object.entries(event.headers), "  ") || "  none"}`,
    `Body, ${count(event.size, "byte")}:\n${event.body ?? absent}`,
  ];
  print(sections.join("\n\n"));
}
