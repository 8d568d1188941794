// Shows the GPUs that each queue has used over time.

import { Colours, foreign } from "./colours.js";
import { el, finder, refill } from "./dom.js";
import { number } from "./format.js";
import { columns, showTimeline } from "./timeline.js";

const card = document.getElementById("use");
const colours = new Colours();

export function showUse({ times, series }, now) {
  card.hidden = series.length === 0;
  if (card.hidden) return;
  colours.deal(series.map((s) => s.queue).filter(Boolean), []);
  const hue = (s) => ({ "--hue": colours.of(s.queue) ?? foreign });
  const end = Math.max(now, times.at(-1));
  const start = Math.min(times[0], end - columns);
  const stacks = Array.from({ length: columns }, (_, i) => {
    const sample = times.findLastIndex((time) => time <= end - ((columns - 1 - i) * (end - start)) / columns);
    return series.filter((s) => s.gpus[sample] > 0).map((s) => [s.gpus[sample], hue(s)]);
  });
  const most = showTimeline(card, { start, end, stacks, noun: "GPU" });
  card.querySelector(".caption").textContent = `by queue, at most ${number(most)}`;
  refill(card.querySelector(".legend"), series.map((s) => {
    const key = [el("i.swatch", hue(s)), `${s.queue || "other queues"} · ${number(s.gpus.at(-1))}`];
    return el("li", {}, ...(s.queue ? [finder("queue", s.queue, ...key)] : key));
  }));
}
