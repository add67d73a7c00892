// The event list of one source: its filter and its pages.

import { byId, type Child, element, onClick } from "../shared/dom.js";
import { replayMatching } from "./actions.js";
import { listEvents } from "./api.js";
import { showEvent, showNoEvent } from "./event.js";
import { Region } from "./region.js";
import type { EventPage, Filter, EventSummary } from "../../npm/shared/admin-replies.js";
import {
  actions,
  badge,
  button,
  empty,
  instant,
  onSubmit,
  stored,
  time,
  TONES,
} from "./widgets.js";

const PAGE_SIZE = 20;
const list = new Region("events", "the events");
const form = byId<HTMLFormElement>("filter");

let source = "";
/** As applied, which the fields may no longer say. A replay covers what is listed. */
let filter: Filter = {};
/** The `before` of each page turned so far. */
let cursors: number[] = [];
let opened: number | undefined;

export function startEvents(): void {
  onSubmit("filter", applyFilter);
  form.querySelector("select")?.addEventListener("change", applyFilter);
  onClick("clear", () => showEvents(source));
}

export function showEvents(name: string, given: Filter = {}, sequence?: number): void {
  form.reset();
  for (const [key, value] of Object.entries(given)) {
    (form.elements.namedItem(key) as HTMLInputElement).value = value;
  }
  [source, filter, cursors] = [name, given, []];
  load();
  open(sequence);
}

export function refreshEvents(name: string): void {
  if (name !== source) return showEvents(name);
  load();
  if (opened) showEvent(source, opened);
}

function applyFilter(): void {
  const given = [...new FormData(form)] as [string, string][];
  const read = (key: string, value: string) =>
    key === "since" || key === "until" ? instant(value) : value.trim();
  filter = Object.fromEntries(
    given.map(([key, value]) => [key, read(key, value)]).filter(([, value]) => value),
  );
  turnTo([]);
  open(undefined);
}

function turnTo(pages: number[]): void {
  cursors = pages;
  load();
}

function load(): void {
  const query = { ...filter, before: cursors.at(-1) };
  const get = () => listEvents(source, query, PAGE_SIZE);
  void list.load(JSON.stringify([source, query]), get, page);
}

function open(sequence: number | undefined): void {
  opened = sequence;
  for (const row of byId("events").querySelectorAll(".row")) {
    row.ariaCurrent = String(row.id === `event-${sequence}`);
  }
  if (sequence) showEvent(source, sequence);
  else showNoEvent();
}

function page({ events, next }: EventPage): Child[] {
  const filtered = Object.keys(filter).length > 0;
  if (events.length === 0 && next === null && cursors.length === 0) {
    return [
      filtered
        ? empty(
            "No event matches",
            "An id must match exactly, and so must a type unless it ends in *. A delivery that was refused is under Rejections.",
          )
        : empty(
            "No events yet",
            `Register \`${location.origin}/hooks/${source}\` with the sender. If it has already sent some, see Rejections.`,
          ),
    ];
  }
  const turn = (id: string, label: string, pages: number[] | false) =>
    button(id, label, () => pages && turnTo(pages), {
      "aria-disabled": String(!pages),
      "data-cursors": String(pages),
    });
  return [
    element(
      "div",
      { class: "part heading" },
      element("p", { class: "hint" }, `Page ${cursors.length + 1}, newest first`),
      actions(
        filtered &&
          button("replay-matching", "Replay matching…", () => replayMatching(source, filter)),
        turn("newer", "Newer", cursors.length > 0 && cursors.slice(0, -1)),
        turn("older", "Older", next !== null && [...cursors, next]),
      ),
    ),
    ...events.map(row),
  ];
}

function row({ sequence, state, type, id, receivedAt }: EventSummary): HTMLElement {
  const choose = () => {
    open(sequence);
    byId("event").focus();
  };
  const made = button(`event-${sequence}`, badge(TONES[state], state), choose, {
    class: "row",
    "aria-current": String(sequence === opened),
  });
  made.append(stored(type, "no type"), stored(id, "no id"), time(receivedAt));
  return made;
}
