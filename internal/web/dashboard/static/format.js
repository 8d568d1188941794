// Adds up numbers, and puts them and times into words. Times are seconds since 1970.

const numbers = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });
const times = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const dates = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

export const sum = (items, read) => items.reduce((total, item) => total + read(item), 0);

export const number = (n) => numbers.format(n < 100 ? n : Math.round(n));

export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

export function bytes(n) {
  const power = Math.min(Math.floor(Math.log2(Math.max(n, 1)) / 10), 5);
  return number(n / 1024 ** power) + ["", "Ki", "Mi", "Gi", "Ti", "Pi"][power];
}

/** Leaves out the date within a day of now. */
export const clock = (time, now) => (Math.abs(now - time) < 20 * 3600 ? times : dates).format(time * 1000);

/** Puts the timestamps in one of berth's sentences into the reader's time, as all others on the page are. */
export const localised = (sentence, now) => sentence?.replace(/\b\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ/g, (stamp) => (Date.parse(stamp) ? clock(Date.parse(stamp) / 1000, now) : stamp));

export function age(seconds) {
  const minutes = Math.floor(seconds / 60);
  if (minutes < 1) return "<1m";
  if (minutes < 60) return `${minutes}m`;
  if (minutes < 48 * 60) return `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
  return `${Math.floor(minutes / 1440)}d`;
}

export const percent = (part) => `${(100 * part).toFixed(2)}%`;
