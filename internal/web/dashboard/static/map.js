// Paints the map of GPUs. It is one canvas, since a large cluster has too many cells for elements.

import { Colours, foreign, mostNamed } from "./colours.js";
import { Cursor } from "./cursor.js";
import { el, finder, refill } from "./dom.js";
import { number, sum } from "./format.js";
import { cellsOf, cornerOf, isOutOfService, layOut, partsOf } from "./layout.js";

const card = document.getElementById("map");
const [canvas, colourBy, legend] = ["canvas", "select", ".legend"].map((part) => card.querySelector(part));
const colours = { gang: new Colours(), queue: new Colours() };
const cursor = new Cursor(card);

let shown = null;

export function showMap(map, { isPartial }, filter) {
  shown = { map, isPartial, filter };
  card.hidden = map.racks.length === 0;
  card.querySelector(".caption").textContent = map.rackLabel ? `by ${map.rackLabel}` : "";
  paint();
}

colourBy.onchange = paint;
matchMedia("(prefers-color-scheme: dark)").onchange = paint;
new ResizeObserver(() => shown?.width !== canvas.clientWidth && requestAnimationFrame(paint)).observe(card);

function paint() {
  if (!shown || card.hidden) return;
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
    const isNodeFound = !filter || filter({ node: spot.node.name, rack: spot.rack.name, pool: spot.node.pool, windows: spot.node.windows });
    for (let cell = 0; cell < cellsOf(spot.node); cell++) {
      const [x, y] = cornerOf(layout, spot, cell);
      const [first, ...sharers] = partsOf(spot.node, cell);
      const isOut = isOutOfService(spot.node, cell);
      const choose = (gang) => {
        pen.globalAlpha = isNodeFound || isFound[gang] ? 1 : 0.15;
        pen.fillStyle = fills[gang] ?? free;
      };
      choose(first.gang);
      if (sharers.length > 0) {
        for (const { gang, from, to } of [first, ...sharers]) {
          choose(gang);
          pen.fillRect(x, y + layout.size * (1 - to), layout.size, layout.size * (to - from));
        }
      } else if (first.gang >= 0 || !isOut) square(pen, x, y, layout.size);
      if (isOut) cross(pen, x, y, layout.size);
    }
  }
  cursor.follow(map, layout, shown.isPartial);
}

function resize(width, height) {
  canvas.style.height = `${height}px`;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

function square(pen, x, y, size) {
  if (size < 7) return pen.fillRect(x, y, size, size);
  pen.beginPath();
  pen.roundRect(x, y, size, size, size / 5);
  pen.fill();
}

function cross(pen, x, y, size) {
  pen.beginPath();
  pen.rect(x + 0.5, y + 0.5, size - 1, size - 1);
  pen.moveTo(x + 0.5, y + size - 0.5);
  pen.lineTo(x + size - 0.5, y + 0.5);
  pen.stroke();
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
    el("li", {}, el("i.swatch.free"), shown.isPartial ? "free, or another namespace's" : "free"),
    map.racks.some((rack) => rack.nodes.some((node) => node.closed || node.failed)) && el("li", {}, el("i.swatch.closed"), "out of service"),
  ].filter(Boolean));
}
