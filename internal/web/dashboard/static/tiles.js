// Shows the headline figures of the cluster, and of each pool.

import { el, finder, refill } from "./dom.js";
import { count, number, sum } from "./format.js";
import { heldOn } from "./layout.js";

const nodesOf = (map) => map.racks.flatMap((rack) => rack.nodes);

/** Each GPU is in use, free or out of service. One that a pod holds on a node that is out of service counts as the last. */
function tally(nodes) {
  const open = nodes.filter((node) => !node.closed);
  const all = sum(nodes, (node) => node.gpus);
  const out = sum(nodes, (node) => (node.closed ? node.gpus : (node.failed ?? 0)));
  const used = sum(open, heldOn);
  return { all, used, out, free: all - used - out, whole: open.filter((node) => !heldOn(node) && !node.failed).length };
}

function troubles(nodes) {
  const closed = nodes.filter((node) => node.closed);
  const [held, failed] = [sum(closed, heldOn), sum(nodes, (node) => (node.closed ? 0 : (node.failed ?? 0)))];
  return [
    ...[...Map.groupBy(closed, (node) => node.closed)].sort().map(([why, some]) => `${count(some.length, "node")} ${why}`),
    failed && `${number(failed)} failed`,
    held && `pods still hold ${number(held)}`,
  ].filter(Boolean).join(", ");
}

export function showTiles({ about, map, running, waiting, evictions }, now) {
  const nodes = nodesOf(map);
  const { all, used, out, free, whole } = tally(nodes);
  const isWhole = nodes.length > 0 && !about.isPartial;
  const tile = (title, figure, remark) => el("div.card", {}, el("dt", {}, title), el("dd", {}, `${number(figure)} `, el("small", {}, remark)));
  refill(document.getElementById("tiles"), [
    isWhole ? tile("GPUs in use", used, `of ${number(all)}`) : tile("GPUs in use", sum(running, (g) => g.gpus ?? 0), "by these gangs"),
    isWhole && tile("GPUs free", free, `with ${count(whole, "whole node")}`),
    nodes.length > 0 && tile("GPUs out of service", out, troubles(nodes)),
    tile("Gangs running", running.length, `with ${count(sum(running, (g) => g.pods), "pod")}`),
    tile("Gangs waiting", waiting.gangs.length, `for ${count(sum(waiting.gangs, (g) => g.gpus), "GPU")}`),
    tile("Pods evicted", sum(evictions, (e) => (e.at > now - 3600 ? e.pods : 0)), "in the last hour"),
  ].filter(Boolean));
}

export function showPools({ about, map }) {
  const card = document.getElementById("pools");
  const pools = [...Map.groupBy(nodesOf(map), (node) => node.pool ?? "")].sort(([a], [b]) => !a - !b || a.localeCompare(b));
  card.hidden = about.isPartial || !pools.some(([name]) => name);
  refill(card.querySelector("tbody"), card.hidden ? [] : pools.map(([name, nodes]) => {
    const { all, used, free, out } = tally(nodes);
    return el("tr", {},
      el("th", { scope: "row" }, name ? finder("pool", name) : el("span.soft", {}, "in no pool")),
      ...[all, used, free, out].map((figure) => el("td.number", {}, number(figure))));
  }));
}
