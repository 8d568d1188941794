// Shows the cluster's headline figures.

import { el, refill } from "./dom.js";
import { count, number, sum } from "./format.js";
import { heldOn } from "./layout.js";

export function showTiles({ map, waiting, evictions }, now) {
  const nodes = map.racks.flatMap((rack) => rack.nodes);
  const open = nodes.filter((node) => !node.closed);
  const recent = evictions.filter((e) => e.at > now - 3600);
  const tile = (title, figure, remark) => el("div.card", {}, el("dt", {}, title), el("dd", {}, `${number(figure)} `, el("small", {}, remark)));
  refill(document.getElementById("tiles"), [
    tile("GPUs in use", sum(nodes, heldOn), `of ${number(sum(nodes, (node) => node.gpus))}`),
    tile("GPUs free", sum(open, (node) => node.gpus - heldOn(node)), `with ${count(open.filter((node) => !heldOn(node)).length, "whole node")}`),
    tile("Gangs on GPUs", map.gangs.filter((g) => !g.foreign).length, `on ${count(nodes.filter(heldOn).length, "node")}`),
    tile("Gangs waiting", waiting.gangs.length, `for ${count(sum(waiting.gangs, (g) => g.gpus), "GPU")}`),
    tile("Pods evicted", sum(recent, (e) => e.pods), "in the last hour"),
  ]);
}
