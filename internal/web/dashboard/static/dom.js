// Builds the page's elements. Strings only ever become text nodes, and the page's policy refuses any other way.

/** Makes an element from a name with classes, as in "p.soft". Properties that start with -- or data- are what they look like. */
export function el(name, properties = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(properties)) {
    if (key.startsWith("--")) element.style.setProperty(key, value);
    else element.setAttribute(key, value);
  }
  element.append(...children.filter(Boolean));
  return element;
}

/** A button that narrows the page to one gang, queue, pool, window or reason. */
export function finder(kind, name, ...children) {
  return el("button", { type: "button", "data-find": `${kind}:${name}` }, ...(children.length ? children : [name]));
}

/** The first line of an entry in a list. */
export function heading(name, tag, facts) {
  return el("div.heading", {}, el("span.name", {}, name), tag, el("span.facts", {}, facts.filter(Boolean).join(" · ")));
}

/** Replaces only the children that differ, so that an update takes neither the focus nor a selection from the reader. */
export function refill(parent, children) {
  const focused = parent.contains(document.activeElement) && document.activeElement.dataset.find;
  children.forEach((child, i) => {
    const old = parent.children[i];
    if (!old) parent.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
  while (parent.children.length > children.length) parent.lastChild.remove();
  if (focused && !parent.contains(document.activeElement)) {
    parent.querySelector(`[data-find="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  }
}

/** Returns a function that shows a card's first rows, and more of them on request. */
export function pager(card, first) {
  const [rows, more, empty] = [".rows", ".more", ".empty"].map((part) => card.querySelector(part));
  let shown = first;
  return function show(items, draw, whenEmpty) {
    refill(rows, items.slice(0, shown).flatMap(draw));
    empty.textContent = whenEmpty;
    empty.hidden = items.length > 0;
    more.hidden = items.length <= shown;
    more.textContent = `Show more (${(items.length - shown).toLocaleString("en")} left)`;
    more.onclick = () => {
      shown += 100;
      show(items, draw, whenEmpty);
    };
  };
}
