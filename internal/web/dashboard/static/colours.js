// Gives gangs and queues their colours, which suit both light and dark.

const palette = [
  "#3f7fee", "#f0913a", "#22b199", "#c866d6", "#e3bd2d", "#e8607a",
  "#45bde8", "#7cb742", "#8470ee", "#c2703e", "#f096c8", "#2e8f62",
];
const paler = palette.map((colour) => `${colour}b3`);

/** How many names have a colour of their own. */
export const mostNamed = palette.length;

/** The colour of pods that berth does not schedule. */
export const foreign = "#8891a0";

/** Keeps each name's colour from one view to the next. */
export class Colours {
  #byName = new Map();
  #dealt = 0;

  /** The names in the legend get a colour each. The rest share paler ones, which are dealt in turn so that neighbours differ. */
  deal(named, all) {
    const before = this.#byName;
    const spare = palette.filter((colour) => !named.some((name) => before.get(name) === colour));
    this.#byName = new Map(named.map((name) => [name, palette.includes(before.get(name)) ? before.get(name) : spare.shift()]));
    for (const name of all) {
      if (this.#byName.has(name)) continue;
      this.#byName.set(name, paler.includes(before.get(name)) ? before.get(name) : paler[this.#dealt++ % paler.length]);
    }
  }

  of(name) {
    return this.#byName.get(name);
  }
}
