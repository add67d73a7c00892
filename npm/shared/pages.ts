import type { EventPage, EventSummary } from "./admin-replies.js";

/**
 * Up to `most` events. A search of a large ledger takes several calls, each of which may find
 * nothing. `getPage` is told where to go on from, and how many it has so far.
 */
export async function gatherEvents(
  most: number,
  getPage: (before: number | undefined, found: number) => Promise<EventPage>,
): Promise<EventPage> {
  const events: EventSummary[] = [];
  for (let before: number | undefined; ;) {
    const page: EventPage = await getPage(before, events.length);
    events.push(...page.events);
    if (page.next === null || events.length >= most) return { events, next: page.next };
    before = page.next;
  }
}
