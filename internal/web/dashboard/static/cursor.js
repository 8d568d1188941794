// Says what is in the map's cell under the pointer, or under the keyboard's cursor.

import { el, refill } from "./dom.js";
import { count, number } from "./format.js";
import { cellAt, cellsOf, cornerOf, heldOn, isOutOfService, partsOf } from "./layout.js";

export class Cursor {
  #frame;
  #tip;
  #map;
  #layout;
  #isPartial;
  /** A node's name and one of its cells, or null. The name holds the place while nodes come and go. */
  #at = null;

  constructor(card) {
    const canvas = card.querySelector("canvas");
    this.#frame = card.querySelector(".cursor");
    this.#tip = card.querySelector(".tip");
    canvas.onpointermove = canvas.onpointerdown = (event) => this.#move(cellAt(this.#layout, event.offsetX, event.offsetY));
    canvas.onblur = () => this.#move(null);
    canvas.onpointerleave = (event) => event.pointerType === "mouse" && this.#move(null);
    canvas.onfocus = () => canvas.matches(":focus-visible") && this.#step(0, 0);
    canvas.onclick = () => this.#choose();
    canvas.onkeydown = (event) => this.#press(event);
  }

  /** Takes in a map that has been painted anew. */
  follow(map, layout, isPartial) {
    [this.#map, this.#layout, this.#isPartial] = [map, layout, isPartial];
    this.#move(this.#at);
  }

  #index() {
    return this.#at ? this.#layout.spots.findIndex((spot) => spot.node.name === this.#at.name) : -1;
  }

  #press(event) {
    const { spots } = this.#layout;
    const here = Math.max(this.#index(), 0);
    const cell = this.#at?.cell ?? 0;
    const startOfRack = (i) => spots.findIndex((spot) => spot.rack === spots[Math.max(i, 0)].rack);
    const action = {
      ArrowLeft: () => this.#step(here - 1, cell),
      ArrowRight: () => this.#step(here + 1, cell),
      ArrowUp: () => this.#step(here, cell + 1),
      ArrowDown: () => this.#step(here, cell - 1),
      PageUp: () => this.#step(startOfRack(here - 1), cell),
      PageDown: () => this.#step(startOfRack(here) + spots[here].rack.nodes.length, cell),
      Home: () => this.#step(0, cell),
      End: () => this.#step(Infinity, cell),
      Enter: () => this.#choose(),
    }[event.key];
    if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  }

  #step(index, cell) {
    const within = (n, length) => Math.max(0, Math.min(n, length - 1));
    const { node } = this.#layout.spots[within(index, this.#layout.spots.length)];
    this.#move({ name: node.name, cell: within(cell, cellsOf(node)) });
    this.#frame.scrollIntoView({ block: "nearest" });
  }

  #choose() {
    const spot = this.#layout.spots[this.#index()];
    const holder = spot && this.#map.gangs[partsOf(spot.node, this.#at.cell)[0].gang];
    dispatchEvent(new CustomEvent("find", { detail: holder ? `gang:${holder.gang}` : "" }));
  }

  #move(to) {
    this.#at = to;
    const spot = this.#layout.spots[this.#index()];
    this.#frame.hidden = !spot;
    refill(this.#tip, spot ? this.#describe(spot, to.cell).filter(Boolean).map((line) => el("p", {}, line)) : []);
    if (!spot) return Object.assign(this.#tip.style, { left: 0, top: 0 });
    const { pitch, size } = this.#layout;
    const [x, y] = cornerOf(this.#layout, spot, to.cell);
    const left = Math.min(x + pitch + 6, this.#tip.parentElement.clientWidth - this.#tip.offsetWidth);
    Object.assign(this.#frame.style, { left: `${x}px`, top: `${y}px`, width: `${size}px`, height: `${size}px` });
    Object.assign(this.#tip.style, { left: `${Math.max(left, 0)}px`, top: `${y + pitch + 6}px` });
  }

  #describe({ rack, node }, cell) {
    const [holder, ...sharers] = partsOf(node, cell).map(({ gang }) => this.#map.gangs[gang]).filter(Boolean);
    const owner = holder?.foreign ? "Another scheduler's pod" : holder?.queue ? `Queue ${holder.queue}` : "A gang";
    return [
      holder?.gang ?? (isOutOfService(node, cell) ? "Out of service" : this.#isPartial ? "Free, or another namespace's" : "Free"),
      holder && `${owner}, with ${count(holder.gpus, "GPU")} in all`,
      sharers.length > 0 && `Shared with ${sharers.map((g) => g.gang).join(", ")}`,
      `Node ${node.name}${rack.name && ` in ${rack.name}`}: ${number(heldOn(node))} of ${count(node.gpus, "GPU")} in use`,
      node.pool && `Pool ${node.pool}`,
      ...(node.windows ?? []).map((name) => `Window ${name}`),
      node.closed && `The node is ${node.closed}`,
      node.failed && `${count(node.failed, "GPU")} failed`,
    ];
  }
}
