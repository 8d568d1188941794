// Shows who was evicted and for whom, on a timeline and as a list with the latest first.

import { el, finder, heading, pager, refill } from "./dom.js";
import { clock, count, sum } from "./format.js";
import { columns, showTimeline } from "./timeline.js";

const card = document.getElementById("evictions");
const showRows = pager(card, 3);
const shortestSpan = 300;

export function showEvictions(all, filter, now) {
  const evictions = filter ? all.filter(filter) : all;
  card.querySelector(".timeline").hidden = evictions.length === 0;
  refill(card.querySelector(".legend"), podsByKind(evictions).map(([kind, pods]) =>
    el("li", { "data-kind": kind }, el("i.swatch"), `${kind}: ${count(pods, "pod")}`)));
  if (evictions.length > 0) showColumns(evictions, Math.max(now, evictions[0].at));
  showRows(evictions, (e) => entry(e, now), filter ? "No eviction matches." : "No eviction is on record.");
}

function podsByKind(evictions) {
  return [...Map.groupBy(evictions, (e) => e.kind)].map(([kind, some]) => [kind, sum(some, (e) => e.pods)]).sort();
}

function showColumns(evictions, end) {
  const start = Math.min(evictions.at(-1).at, end - shortestSpan);
  const byColumn = Map.groupBy(evictions, (e) => Math.min(Math.floor((columns * (e.at - start)) / (end - start)), columns - 1));
  const stacks = Array.from({ length: columns }, (_, i) => podsByKind(byColumn.get(i) ?? []).map(([kind, pods]) => [pods, { "data-kind": kind }]));
  showTimeline(card, { start, end, stacks, noun: "pod" });
}

function entry(e, now) {
  const facts = [e.queue, count(e.pods, "pod"), e.gpus && count(e.gpus, "GPU"), clock(e.at, now)];
  return el("li", {},
    heading(finder("gang", e.gang), el("span.tag", { "data-kind": e.kind }, e.kind), facts),
    el("p", {}, e.message),
    e.outcome && el("p.outlook", {}, e.for ? finder("gang", e.for) : "the gang that took its room", ` ${e.outcome}`));
}
