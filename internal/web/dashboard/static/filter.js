// Reads the search box: any part of a name, or exactly gang:NAME, queue:NAME, pool:NAME, window:NAME or reason:CODE.

/** Returns the gang whose page a search is, if any. */
export const gangIn = (text) => text.trim().match(/^gang:(.+)$/s)?.[1];

/**
 * Returns a test of things with some of the fields gang, for, queue, reason, node, rack, pool and windows, or null if all pass.
 * A queue stands for those below it too.
 */
export function filterOf(text, queues) {
  const [, kind, name] = text.trim().match(/^(?:(gang|queue|pool|window|reason):)?(.*)$/s);
  switch (kind) {
    case "gang":
      return (thing) => thing.gang === name || thing.for === name;
    case "pool":
    case "reason":
      return (thing) => thing[kind] === name;
    case "window":
      return (thing) => thing.windows?.includes(name);
    case "queue": {
      const names = subtree(queues, name);
      return (thing) => names.has(thing.queue);
    }
    default: {
      const part = name.toLowerCase();
      const fields = ["gang", "for", "queue", "reason", "node", "rack", "pool"];
      return part ? (thing) => fields.some((field) => thing[field]?.toLowerCase().includes(part)) : null;
    }
  }
}

function subtree(queues, name) {
  const names = new Set([name]);
  const top = queues.findIndex((q) => q.queue === name);
  for (let i = top + 1; top >= 0 && queues[i]?.depth > queues[top].depth; i++) names.add(queues[i].queue);
  return names;
}
