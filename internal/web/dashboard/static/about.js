// Says how far the page can be trusted.

import { el, refill } from "./dom.js";

const rights = document.getElementById("rights");

export function showState(className, textContent) {
  Object.assign(document.getElementById("state"), { className, textContent });
}

export function showAbout({ about, map, queues }) {
  const { source, now, failure, silence } = about;
  document.title = `berth: ${source}`;
  document.getElementById("source").textContent = source;
  const notes = [failure, silence, pause(queues?.rows ?? []), ...about.notes];
  refill(document.getElementById("notes"), notes.filter(Boolean).map((note) => el("li", {}, note)));
  rights.hidden = !about.rights;
  rights.querySelector("summary").textContent = about.rights ?? "";
  refill(rights.querySelector("ul"), about.lacks.map((lack) => el("li", {}, lack)));
  if (now) showState("", `As of ${new Date(now * 1000).toLocaleString()}`);
  else if (failure) showState("lost", "Not up to date");
  else if (silence) showState("silent", "berth does not run");
  else if (map) showState("live", "Live");
  else showState("", "Reading the cluster…");
}

const pause = (queues) => queues.length > 0 && queues.every((q) => q.isPaused) && "Evictions are paused in every queue.";
