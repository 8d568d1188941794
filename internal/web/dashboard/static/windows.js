// Lists the Windows that are open or to come, with what stands in their way.

import { el, finder, heading, pager } from "./dom.js";
import { clock, count, localised } from "./format.js";

const card = document.getElementById("windows");
const showRows = pager(card, 5);

export function showWindows(windows, now) {
  card.hidden = windows.length === 0;
  showRows(windows, (w) => entry(w, now), "");
}

function entry(w, now) {
  const facts = [w.queues ? `for ${w.queues.join(", ")}` : "maintenance", count(w.nodes, "node"), `from ${clock(w.start, now)}${w.end ? ` to ${clock(w.end, now)}` : ""}`];
  return el("li", {},
    heading(finder("window", w.window), w.phase && el("span.tag", {}, w.phase), facts),
    w.message && el("p", {}, localised(w.message, now)),
    ...(w.obstacles ?? []).map((o) => el("p.outlook", {}, finder("gang", o.name), ` on ${o.node}: ${localised(o.protection, now)}`)));
}
