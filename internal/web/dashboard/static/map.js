// Paints the map of GPUs. It is one canvas, since a large cluster has too many cells for elements.

import { Colours, foreign, mostNamed } from "./colours.js";
import { Cursor } from "./cursor.js";
import { el, finder, refill } from "./dom.js";
import { number, sum } from "./format.js";
import { cellsOf, cornerOf, holderOf, layOut } from "./layout.js";

const card = document.getElementById("map");
const [canvas, colourBy, legend] = ["canvas", "select", ".legend"].map((part) => card.querySelector(part));
const colours = { gang: new Colours(), queue: new Colours() };
const cursor = new Cursor(card);

let shown = null;

export function showMap(map, filter) {
  shown = { map, filter };
  card.querySelector(".caption").textContent = map.rackLabel ? `by ${map.rackLabel}` : "";
  card.querySelector(".empty").hidden = map.racks.length > 0;
  canvas.hidden = legend.hidden = map.racks.length === 0;
  paint();
}

colourBy.onchange = paint;
matchMedia("(prefers-color-scheme: dark)").onchange = paint;
new ResizeObserver(() => shown?.width !== canvas.clientWidth && requestAnimationFrame(paint)).observe(card);

function paint() {
  if (!shown) return;
  const { map, filter } = shown;
  const by = colourBy.value;
  const holders = largest(map.gangs, by);
  colours[by].deal(holders.slice(0, mostNamed).map((h) => h.name), map.gangs.map((g) => g[by]));
  showLegend(map, by, filter ? largest(map.gangs.filter(filter), by) : holders);

  shown.width = canvas.clientWidth;
  const layout = layOut(map.racks, shown.width);
  const pen = resize(shown.width, layout.height);
  const style = getComputedStyle(canvas);
  pen.font = `12px ${style.fontFamily}`;
  pen.fillStyle = style.color;
  pen.strokeStyle = style.caretColor;
  for (const label of layout.labels) pen.fillText(fit(pen, label.text, label.width), label.x, label.y);

  const free = style.columnRuleColor;
  const fills = map.gangs.map((g) => (g.foreign ? foreign : colours[by].of(g[by])));
  const isFound = map.gangs.map((g) => !filter || filter(g));
  for (const spot of layout.spots) {
    const isNodeFound = !filter || filter({ node: spot.node.name, rack: spot.rack.name });
    for (let cell = 0; cell < cellsOf(spot.node); cell++) {
      const gang = holderOf(spot.node, cell);
      const [x, y] = cornerOf(layout, spot, cell);
      pen.globalAlpha = isNodeFound || isFound[gang] ? 1 : 0.15;
      if (gang < 0 && spot.node.closed) pen.strokeRect(x + 0.5, y + 0.5, layout.size - 1, layout.size - 1);
      else square(pen, x, y, layout.size, fills[gang] ?? free);
    }
  }
  cursor.follow(map, layout);
}

function resize(width, height) {
  canvas.style.height = `${height}px`;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

function square(pen, x, y, size, fill) {
  pen.fillStyle = fill;
  if (size < 7) return pen.fillRect(x, y, size, size);
  pen.beginPath();
  pen.roundRect(x, y, size, size, size / 5);
  pen.fill();
}

/** Cuts a label's start, since racks' names differ at their ends. */
function fit(pen, text, width) {
  let start = 0;
  const cut = () => (start ? "…" : "") + text.slice(start);
  while (start < text.length && pen.measureText(cut()).width > width) start++;
  return cut();
}

/** Returns the gangs or the queues of berth's, with those that hold most first. */
function largest(gangs, by) {
  const own = Map.groupBy(gangs.filter((g) => !g.foreign && g[by]), (g) => g[by]);
  return [...own].map(([name, some]) => ({ name, gpus: sum(some, (g) => g.gpus) })).sort((a, b) => b.gpus - a.gpus);
}

function showLegend(map, by, holders) {
  const swatch = (fill) => el("i.swatch", { "--hue": fill });
  refill(legend, [
    ...holders.slice(0, mostNamed).map(({ name, gpus }) => el("li", {}, finder(by, name, swatch(colours[by].of(name)), `${name} · ${number(gpus)}`))),
    holders.length > mostNamed && el("li", {}, `and ${number(holders.length - mostNamed)} more`),
    map.gangs.some((g) => g.foreign) && el("li", {}, swatch(foreign), "other schedulers"),
    el("li", {}, el("i.swatch.free"), "free"),
    map.racks.some((rack) => rack.nodes.some((node) => node.closed)) && el("li", {}, el("i.swatch.closed"), "out of service"),
  ].filter(Boolean));
}
