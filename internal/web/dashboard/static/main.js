// Keeps the page in step with berth ui, which sends each part of the view when that part changes.

import { showAbout, showState } from "./about.js";
import { showEvictions } from "./evictions.js";
import { filterOf, gangIn } from "./filter.js";
import { showGang } from "./gang.js";
import { showRunning, showWaiting } from "./gangs.js";
import { showMap } from "./map.js";
import { showQueues } from "./queues.js";
import { showPools, showTiles } from "./tiles.js";
import { showUse } from "./use.js";
import { showWindows } from "./windows.js";

const find = document.getElementById("find");
const view = {};
const streams = {};

function show({ withMap }) {
  if (!view.map) return;
  const now = view.about.now ?? Date.now() / 1000;
  const filter = filterOf(find.value, view.queues.rows);
  const main = document.querySelector("main");
  main.hidden = false;
  main.classList.toggle("of-gang", Boolean(gangIn(find.value)));
  showGang(gangIn(find.value), view.gang, now);
  showTiles(view, now);
  showPools(view);
  showQueues(view.queues, filter);
  showWindows(view.windows, now);
  showUse(view.use, now);
  showWaiting(view.waiting, filter, now);
  showRunning(view.running, filter, now);
  showEvictions(view.evictions, filter, now);
  if (withMap) showMap(view.map, view.about, filter);
}

// A tab that no one sees has no stream, and then berth ui works out no view.
function listen(name, address) {
  streams[name]?.close();
  if (!address || (document.hidden && view.map)) return;
  streams[name] = new EventSource(address);
  streams[name].onerror = () => showState("lost", "berth ui does not answer");
  streams[name].onmessage = ({ data }) => {
    const parts = JSON.parse(data);
    Object.assign(view, parts);
    if (view.about) showAbout(view);
    show({ withMap: "map" in parts || "about" in parts });
  };
}

function listenToGang() {
  const gang = gangIn(find.value);
  listen("gang", gang && `events?${new URLSearchParams({ gang })}`);
}

function listenToAll() {
  listen("view", "events");
  listenToGang();
}

/** Shows what the address asks for. */
function arrive() {
  const text = new URLSearchParams(location.hash.slice(1)).get("find") ?? "";
  if (find.value !== text) find.value = text;
  delete view.gang;
  listenToGang();
  show({ withMap: true });
}

/** Back undoes a click, or all that was typed since one. */
function search(text, { isTyped = false } = {}) {
  const address = text ? `#${new URLSearchParams({ find: text })}` : location.pathname;
  if (!isTyped && text === find.value) return;
  if (isTyped && history.state?.isTyped) history.replaceState({ isTyped }, "", address);
  else history.pushState({ isTyped }, "", address);
  arrive();
  if (gangIn(text) && !isTyped) scrollTo(0, 0);
}

const toggle = (text) => search(text === find.value ? "" : text);

find.oninput = () => search(find.value, { isTyped: true });
addEventListener("popstate", arrive);
addEventListener("find", ({ detail }) => toggle(detail));
addEventListener("click", ({ target }) => {
  const button = target.closest("[data-find]");
  if (button) toggle(button.dataset.find);
});
addEventListener("keydown", (event) => {
  if (event.key === "Escape") search("");
  if (event.key === "/" && event.target !== find) {
    event.preventDefault();
    find.select();
    find.focus();
  }
});
document.addEventListener("visibilitychange", listenToAll);
setInterval(() => document.hidden || show({ withMap: false }), 60_000); // for ages and the timelines

arrive();
listen("view", "events");
