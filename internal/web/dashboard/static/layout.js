// Works out where the map's cells go. A node is a column of GPUs, a rack a row of nodes, and racks flow like words.

/** The distances from one cell to the next that may be used, in pixels. */
const pitches = [26, 24, 22, 20, 18, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3];
const tallestNode = 8;
/** A node with more GPUs than this is drawn to scale. */
const mostCells = 64;
const labelHeight = 17;

export const cellsOf = (node) => Math.min(Math.ceil(node.gpus), mostCells);

/** Returns a layout whose height suits the cluster's size, with large cells and little room left empty. */
export function layOut(racks, width) {
  const nodes = racks.flatMap((rack) => rack.nodes);
  const rows = nodes.reduce((most, node) => Math.max(most, Math.min(cellsOf(node), tallestNode)), 1);
  const height = Math.min(300 + nodes.length / 4, 760);
  const all = pitches.map((pitch) => flow(racks, width, rows, pitch));
  const density = (layout) => layout.pitch ** 2 / layout.height;
  return all.filter((layout) => layout.height <= height).sort((a, b) => density(b) - density(a))[0] ?? all.at(-1);
}

function flow(racks, width, rows, pitch) {
  const gap = Math.max(Math.round(pitch * 0.9), 4);
  const above = pitch >= 6 || racks.length <= 40 ? labelHeight : 0;
  const band = rows * pitch + gap;
  const labels = [];
  const spots = [];
  let [x, y] = [0, above];
  for (const rack of racks) {
    const widths = rack.nodes.map((node) => Math.ceil(cellsOf(node) / rows) * pitch);
    const rackWidth = Math.max(widths.reduce((a, b) => a + b), above && 56);
    if (x > 0 && x + rackWidth > width) [x, y] = [0, y + band + above];
    if (above) labels.push({ text: rack.name, x, y: y - 5, width: Math.min(rackWidth, width) });
    const left = x;
    rack.nodes.forEach((node, i) => {
      if (x > 0 && x + widths[i] > width) [x, y] = [0, y + band];
      spots.push({ rack, node, x, y, width: widths[i] });
      x += widths[i];
    });
    x = (rackWidth > width ? width : left + rackWidth) + gap;
  }
  return { pitch, size: pitch - (pitch >= 12 ? 2 : 1), rows, labels, spots, height: y + rows * pitch };
}

/** Returns the top left corner of one of a node's cells. They fill from the bottom. */
export function cornerOf({ pitch, rows }, spot, cell) {
  return [spot.x + Math.floor(cell / rows) * pitch, spot.y + (rows - 1 - (cell % rows)) * pitch];
}

/** Returns the node and the cell at a point, or null. */
export function cellAt({ pitch, rows, spots }, x, y) {
  const spot = spots.find((s) => x >= s.x && x < s.x + s.width && y >= s.y && y < s.y + rows * pitch);
  if (!spot) return null;
  const cell = Math.floor((x - spot.x) / pitch) * rows + rows - 1 - Math.floor((y - spot.y) / pitch);
  return cell < cellsOf(spot.node) ? { name: spot.node.name, cell } : null;
}

/**
 * Returns who holds a cell, from its bottom at 0 to its top at 1: a gang's index, or -1 for no one. Only a shared GPU has
 * several parts. A node's held list is pairs of a gang's index and its GPUs.
 */
export function partsOf(node, cell) {
  const size = Math.max(node.gpus / cellsOf(node), 1);
  const parts = [];
  for (let i = 0, from = -cell; from < 0.999; i += 2) {
    const to = i < node.held.length ? from + node.held[i + 1] / size : 1;
    if (to > 0.001) parts.push({ gang: node.held[i] ?? -1, from: Math.max(from, 0), to: Math.min(to, 1) });
    from = to;
  }
  return parts;
}

export const heldOn = (node) => node.held.reduce((sum, n, i) => (i % 2 && node.held[i - 1] >= 0 ? sum + n : sum), 0);

/** Failed GPUs are a node's last cells. */
export const isOutOfService = (node, cell) => Boolean(node.closed) || (cell * node.gpus) / cellsOf(node) >= node.gpus - (node.failed ?? 0);
