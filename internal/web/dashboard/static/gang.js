// Shows one gang: where it stands, and its pods by rack. The map and the evictions below it are narrowed to it.

import { el, finder, pager, refill } from "./dom.js";
import { age, clock, count, localised, number, sum } from "./format.js";

const card = document.getElementById("gang");
const showRows = pager(card, 20);
const mostPods = 64;

/** The gang is undefined until it has been read, and null if there is none of that name. */
export function showGang(name, gang, now) {
  card.hidden = !name;
  refill(card.querySelector("h2"), [el("span", {}, name), gang && el("span.tag", {}, gang.state)].filter(Boolean));
  refill(card.querySelector("dl"), gang ? facts(gang, now).filter(([, value]) => value).flatMap(([term, value]) => [el("dt", {}, term), el("dd", {}, value)]) : []);
  const whenEmpty = gang ? "It has no pods." : gang === null ? "No gang of this name runs or waits now." : "";
  showRows(gang?.racks ?? [], (rack) => rackEntry(rack, now), whenEmpty);
}

function facts(g, now) {
  const when = (text) => {
    const time = Math.floor(Date.parse(text) / 1000);
    return text && `${clock(time, now)}, ${time > now ? `in ${age(time - now)}` : `${age(now - time)} ago`}`;
  };
  return [
    ["Queue", g.queue && finder("queue", g.queue)],
    ["Pods", `${number(g.bound)} bound, ${number(g.waiting)} waiting`],
    ["Waits", g.reason && el("span", {}, localised(g.message, now), " ", el("span.tag", {}, g.reason))],
    ["Place", g.line && `${g.line} in its queue's line`],
    ["Starts when", localised(g.remedy, now)],
    ["Expected", when(g.expectedStart)],
    ["Created", when(g.created)],
    ["Started", when(g.started)],
    ["Evicted", g.evictions && count(g.evictions, "time")],
    ...(g.warnings ?? []).map((warning) => ["Warning", localised(warning, now)]),
  ];
}

function rackEntry({ name, pods }, now) {
  const gpus = sum(pods, (pod) => pod.gpus ?? 0);
  const title = pods[0].node ? (name ? `In ${name}` : "Bound") : "Waiting";
  return el("section", {},
    el("h3", {}, `${title} `, el("span.caption", {}, [count(pods.length, "pod"), gpus && count(gpus, "GPU")].filter(Boolean).join(" · "))),
    el("ul", {},
      ...pods.slice(0, mostPods).map((pod) => podEntry(pod, now)),
      pods.length > mostPods && el("li.soft", {}, `and ${number(pods.length - mostPods)} more`)));
}

function podEntry(pod, now) {
  const trouble = [pod.trouble && `node ${pod.trouble}`, pod.checkpointBy && `to checkpoint by ${clock(Date.parse(pod.checkpointBy) / 1000, now)}`];
  return el("li", {}, `${pod.name} `,
    el("span.soft", {}, pod.node ? `on ${pod.node}` : pod.nominated && `has room held on ${pod.nominated}`),
    ...trouble.filter(Boolean).map((text) => el("span.bad", {}, ` ${text}`)));
}
