// Keeps the page in step with berth ui, which sends each part of the view when that part changes.

import { el, refill } from "./dom.js";
import { showEvictions } from "./evictions.js";
import { filterOf } from "./filter.js";
import { showMap } from "./map.js";
import { showQueues } from "./queues.js";
import { showTiles } from "./tiles.js";
import { showWaiting } from "./waiting.js";

const find = document.getElementById("find");
const view = {};
let stream;

function show({ withMap }) {
  if (!view.map) return;
  const now = view.about.now ?? Date.now() / 1000;
  const filter = filterOf(find.value, view.queues.rows);
  document.querySelector("main").hidden = false;
  showTiles(view, now);
  showQueues(view.queues, filter);
  showWaiting(view.waiting, filter, now);
  showEvictions(view.evictions, filter, now);
  if (withMap) showMap(view.map, filter);
}

function showState(className, textContent) {
  Object.assign(document.getElementById("state"), { className, textContent });
}

function showAbout({ source, now, isStale, notes }) {
  document.title = `berth: ${source}`;
  document.getElementById("source").textContent = source;
  refill(document.getElementById("notes"), notes.map((note) => el("li", {}, note)));
  if (now) showState("", `As of ${new Date(now * 1000).toLocaleString()}`);
  else if (isStale) showState("lost", "Not up to date");
  else if (view.map) showState("live", "Live");
  else showState("", "Reading the cluster…");
}

// A tab that no one sees has no stream, and then berth ui works out no view.
function listen() {
  stream?.close();
  if (document.hidden && view.map) return;
  stream = new EventSource("events");
  stream.onerror = () => showState("lost", "berth ui does not answer");
  stream.onmessage = ({ data }) => {
    const parts = JSON.parse(data);
    Object.assign(view, parts);
    showAbout(view.about);
    show({ withMap: "map" in parts });
  };
}

function search(text) {
  find.value = text;
  history.replaceState(null, "", text ? `#${new URLSearchParams({ find: text })}` : location.pathname);
  show({ withMap: true });
}

const toggle = (text) => search(text === find.value ? "" : text);
const searchAsLinked = () => search(new URLSearchParams(location.hash.slice(1)).get("find") ?? "");

find.oninput = () => search(find.value);
addEventListener("hashchange", searchAsLinked);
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
document.addEventListener("visibilitychange", listen);
setInterval(() => document.hidden || show({ withMap: false }), 60_000); // for ages and the timeline

searchAsLinked();
listen();
