import { element } from "../shared/dom.js";
import { count } from "../shared/words.js";
import type { LedgerHealth } from "../../npm/shared/admin-replies.js";

/** One bar for each hour, scaled to the busiest. */
export function chart(volume: LedgerHealth["volume"]): HTMLElement {
  const peak = Math.max(1, ...volume.map(({ events }) => events));
  const total = volume.reduce((sum, { events }) => sum + events, 0);
  const bars = volume.map(({ hour, events }) => {
    const from = new Date(hour).toLocaleTimeString("en", { timeStyle: "short", hourCycle: "h23" });
    const bar = element("span", {
      title: `${from}: ${count(events, "event")}`,
      class: events ? "" : "idle",
    });
    bar.style.height = `${(100 * events) / peak}%`;
    return bar;
  });
  return element(
    "span",
    { class: "volume" },
    element("span", { class: "bars", "aria-hidden": "true" }, ...bars),
    element("span", { class: "hint" }, `${count(total, "event")} in 24 h`),
  );
}
