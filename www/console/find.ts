// Looks for one event id in every source. A source that could not be searched is never taken to
// lack the event.

import { byId, type Child, field, onClick } from "../shared/dom.js";
import { part } from "../shared/parts.js";
import { banner } from "../shared/verdict.js";
import { listEvents, listSources } from "./api.js";
import { eventLedger } from "./health.js";
import { Region } from "./region.js";
import type { Health, EventSummary } from "../../npm/shared/admin-replies.js";
import { adopt, choose } from "./sources.js";
import { actions, button, fromNow, onSubmit } from "./widgets.js";

interface Search {
  health: Health;
  /** Undefined if the source could not be searched. */
  events: EventSummary[] | undefined;
}

const found = new Region("found", "the search");

export function startFind(): void {
  onSubmit("find", () => {
    const id = field("find-id").value.trim();
    if (id)
      void found.load(
        id,
        () => search(id),
        (searches) => answer(id, searches),
      );
  });
  byId("find-id").addEventListener("input", forgetSearch);
  // An answer goes out of date once the reader acts or refreshes.
  for (const id of ["refresh", "health", "confirm"]) onClick(id, forgetSearch);
  // A late answer must not take the reader away from what they have since chosen.
  for (const id of ["sources", "records"]) {
    byId(id).addEventListener("click", () => byId("found").ariaBusy && forgetSearch());
  }
}

const forgetSearch = () => found.show();

async function search(id: string): Promise<Search[]> {
  const searchOne = async (health: Health) => {
    const page =
      eventLedger(health) && (await listEvents(health.source, { id }, 1).catch(() => null));
    return { health, events: page?.events };
  };
  return Promise.all((await listSources()).map(searchOne));
}

function answer(id: string, searches: Search[]): Child[] {
  adopt(searches.map(({ health }) => health));
  const hits = searches.flatMap(({ health: { source }, events = [] }) =>
    events.slice(0, 1).map((event) => ({ source, event })),
  );
  if (hits.length === 0) {
    const missed = searches.filter(({ events }) => !events).map(({ health }) => health.source);
    const caveat = missed.length > 0 ? ` Could not search: ${missed.join(", ")}.` : "";
    return [
      banner(
        "warn",
        "Not found",
        `It was refused (see Rejections), never came, or is older than \`dedupe_days\`.${caveat}`,
      ),
    ];
  }
  const show = ({ source, event }: (typeof hits)[number]) => choose(source, { id }, event);
  show(hits[0]);
  const fates = hits.map(
    ({ source, event }) =>
      `\`${source}\` got it ${fromNow(event.receivedAt)}, and it is ${event.state}.`,
  );
  const delivered = hits.every(({ event }) => event.state === "delivered");
  return [
    banner(delivered ? "good" : "warn", "It arrived", fates.join(" ")),
    hits.length > 1 &&
      part(
        actions(
          ...hits.map((hit) =>
            button(`hit-${hit.source}`, `Show in ${hit.source}`, () => show(hit)),
          ),
        ),
      ),
  ];
}
