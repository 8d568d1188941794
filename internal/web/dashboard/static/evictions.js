// Shows who was evicted and for whom, on a timeline and as a list with the latest first.

import { el, finder, pager, refill } from "./dom.js";
import { clock, count, percent, sum } from "./format.js";

const card = document.getElementById("evictions");
const showRows = pager(card, 3);
const columns = 60;
const shortestSpan = 300;

export function showEvictions(all, filter, now) {
  const evictions = filter ? all.filter(filter) : all;
  card.querySelector(".timeline").hidden = evictions.length === 0;
  refill(card.querySelector(".legend"), podsByKind(evictions).map(([kind, pods]) =>
    el("li", { "data-kind": kind }, el("i.swatch"), `${kind}: ${count(pods, "pod")}`)));
  if (evictions.length > 0) showTimeline(evictions, Math.max(now, evictions[0].at));
  showRows(evictions, (e) => entry(e, now), filter ? "No eviction matches." : "No eviction is on record.");
}

function podsByKind(evictions) {
  return [...Map.groupBy(evictions, (e) => e.kind)].map(([kind, some]) => [kind, sum(some, (e) => e.pods)]).sort();
}

function showTimeline(evictions, end) {
  const span = Math.max(end - evictions.at(-1).at, shortestSpan);
  const start = end - span;
  const byColumn = Map.groupBy(evictions, (e) => Math.min(Math.floor((columns * (e.at - start)) / span), columns - 1));
  const stacks = Array.from({ length: columns }, (_, i) => podsByKind(byColumn.get(i) ?? []));
  const total = (stack) => sum(stack, ([, pods]) => pods);
  const tallest = Math.max(...stacks.map(total));
  refill(card.querySelector(".bars"), stacks.map((stack, i) =>
    el("div", { title: `${clock(start + (i * span) / columns, end)}: ${count(total(stack), "pod")}` },
      ...stack.map(([kind, pods]) => el("i", { "data-kind": kind, "--length": percent(pods / tallest) })))));
  refill(card.querySelector(".axis"), [0, 0.5, 1].map((part) => el("span", {}, clock(start + part * span, end))));
}

function entry(e, now) {
  const facts = [count(e.pods, "pod"), e.gpus && count(e.gpus, "GPU"), clock(e.at, now)];
  return el("li", {},
    el("div.heading", {},
      el("span.name", {}, finder("gang", e.gang)),
      el("span.tag", { "data-kind": e.kind }, e.kind),
      el("span.facts", {}, facts.filter(Boolean).join(" · "))),
    el("p", {}, e.message),
    e.outcome && el("p.outlook", {}, e.for ? finder("gang", e.for) : "the gang that took its room", ` ${e.outcome}`));
}
