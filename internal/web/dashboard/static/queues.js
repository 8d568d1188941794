// Shows the queue tree, with each queue's use against its promise.

import { el, finder, pager, refill } from "./dom.js";
import { bytes, count, number, percent } from "./format.js";

const card = document.getElementById("queues");
const choice = card.querySelector("select");
const showRows = pager(card, 20);

export function showQueues(tree, filter) {
  choice.onchange = () => showQueues(tree, filter);
  const chosen = tree.resources.find((r) => r.name === choice.value) ?? tree.resources[0] ?? { name: "" };
  refill(choice, tree.resources.map((r) => el("option", {}, r.name)));
  choice.value = chosen.name;

  const found = filter ? tree.rows.filter(filter) : [];
  const rows = found.length > 0 ? found : tree.rows;
  const amountsOf = (q) => (q.amounts[chosen.name] ?? [{}]).map((a) => ({ used: 0, borrowed: 0, wanted: 0, ...a }));
  // Room is left for what is wanted, but a backlog must not shrink the rest to nothing.
  const scale = rows.flatMap(amountsOf).reduce((most, a) => Math.max(most, a.promised ?? 0, a.used + Math.min(a.wanted, a.used / 4)), 0);
  const write = chosen.inBytes ? bytes : number;
  choice.hidden = tree.resources.length === 0;
  card.querySelector("table").hidden = card.querySelector(".legend").hidden = rows.length === 0;
  showRows(rows, (q, i) => row(q, rows[i + 1]?.depth > q.depth, amountsOf(q), scale || 1, write), "No queue is known.");
}

function row(q, isParent, [overall, ...pools], scale, write) {
  const cell = (name, value, isShown = value > 0) => el(`${name}.number${isShown ? "" : ".soft"}`, {}, isShown ? write(value) : "–");
  const title = `${q.queue}: ${count(q.running, "gang")} running, ${number(q.waiting)} waiting`;
  const name = el(isParent ? "div.parent" : "div", {}, finder("queue", q.queue),
    ...[q.state, q.isPaused && "evictions paused"].filter(Boolean).map((tag) => el("span.tag", {}, tag)));
  const line = (kind, depth, label, amounts) => el(kind, { title },
    el("th", { scope: "row", "--depth": depth }, label),
    el("td.wide", {}, gauge(amounts, scale)),
    cell("td", amounts.used), cell("td", amounts.promised), cell("td", amounts.limit, "limit" in amounts),
    cell("td.wide", amounts.borrowed), cell("td.wide", amounts.wanted));
  return [
    line("tr", q.depth, name, overall),
    ...pools.map((amounts) => line("tr.pool", q.depth + 1, finder("pool", amounts.pool, `in ${amounts.pool}`), amounts)),
    ...(q.message ? [el("tr.problem", {}, el("td.bad", { colspan: 7 }, q.message))] : []),
  ];
}

function gauge({ used, borrowed, wanted, promised, limit }, scale) {
  const part = (name, from, length = 0) =>
    el(`i.${name}`, { "--from": percent(from / scale), "--length": percent(Math.min(length, scale - from) / scale) });
  return el("div.gauge", {},
    promised && part("promised", 0, promised),
    part("used", 0, used - borrowed), part("borrowed", used - borrowed, borrowed), part("wanted", used, wanted),
    limit <= scale && part("limit", limit),
    promised && part("promise", promised));
}
