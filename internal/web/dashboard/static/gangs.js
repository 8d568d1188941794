// Lists the gangs that run, and those that wait with their reasons.

import { el, finder, heading, pager, refill } from "./dom.js";
import { age, clock, count, localised, number } from "./format.js";

const card = document.getElementById("waiting");
const showRows = pager(card, 10);
const showRunningRows = pager(document.getElementById("running"), 10);

export function showRunning(running, filter, now) {
  const entry = (g) => el("li", {}, heading(finder("gang", g.gang), g.isShort && el("span.tag.bad", {}, "below its minimum"),
    [g.queue, count(g.pods, "pod"), g.gpus && count(g.gpus, "GPU"), g.since < now && age(now - g.since)]));
  showRunningRows(filter ? running.filter(filter) : running, entry, filter ? "No running gang matches." : "No gang runs.");
}

export function showWaiting(waiting, filter, now) {
  const gangs = filter ? waiting.gangs.filter(filter) : waiting.gangs;
  const reasons = [...Map.groupBy(gangs, (g) => g.reason)].filter(([reason]) => reason).sort(([, a], [, b]) => b.length - a.length);
  refill(card.querySelector(".legend"), reasons.map(([reason, all]) => el("li", {}, finder("reason", reason, `${reason} ${number(all.length)}`))));
  showRows(gangs, (g) => entry(g, waiting.sentences, now), filter ? "No waiting gang matches." : "No gang waits.");
}

function entry(g, sentences, now) {
  const facts = [g.queue, g.gpus ? count(g.gpus, "GPU") : g.pods && count(g.pods, "pod"), g.since < now && age(now - g.since)];
  const outlook = g.expectedStart ? `expected to start by ${clock(g.expectedStart, now)}` : sentences[g.remedy] && `starts when ${localised(sentences[g.remedy], now)}`;
  return el("li", {},
    heading(finder("gang", g.gang), g.reason && el("span.tag", {}, g.reason), facts),
    el("p", {}, localised(sentences[g.message], now) || "berth has not said why. Does it run?"),
    outlook && el("p.outlook", {}, outlook));
}
