// Draws columns of stacked bars along a time axis.

import { el, refill } from "./dom.js";
import { clock, count, percent, sum } from "./format.js";

export const columns = 60;

/** Each stack is a list of an amount and its bar's properties. Returns the largest total. */
export function showTimeline(card, { start, end, stacks, noun }) {
  const at = (part) => clock(start + part * (end - start), end);
  const total = (stack) => sum(stack, ([amount]) => amount);
  const tallest = Math.max(...stacks.map(total));
  refill(card.querySelector(".bars"), stacks.map((stack, i) =>
    el("div", { title: `${at(i / columns)}: ${count(total(stack), noun)}` },
      ...stack.map(([amount, properties]) => el("i", { ...properties, "--length": percent(amount / tallest) })))));
  refill(card.querySelector(".axis"), [0, 0.5, 1].map((part) => el("span", {}, at(part))));
  return tallest;
}
