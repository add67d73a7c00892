/** @param {number[]} values */
export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

/**
 * Microseconds for one call of each contender: the median of rounds that take turns, so that a
 * change in the machine's speed reaches all alike.
 * @param {Record<string, () => unknown>} contenders
 * @returns {Promise<Record<string, number>>}
 */
export async function race(contenders, rounds = 15, roundMs = 25) {
  const runs = Object.entries(contenders).map(([name, call]) => ({
    name,
    call,
    calls: 1,
    times: /** @type {number[]} */ ([]),
  }));
  const WARM_UP = 8;
  for (let round = -WARM_UP; round < rounds; round++) {
    for (const run of runs) {
      const start = performance.now();
      for (let left = run.calls; left > 0; left--) {
        const result = run.call();
        if (result instanceof Promise) await result;
      }
      const each = (performance.now() - start) / run.calls;
      if (round < 0) run.calls = Math.ceil(roundMs / each);
      else run.times.push(each * 1000);
    }
  }
  return Object.fromEntries(runs.map(({ name, times }) => [name, median(times)]));
}

/**
 * Prints rows as a Markdown table.
 * @param {string} title
 * @param {Record<string, string | number>[]} rows
 */
export function table(title, rows) {
  /** @param {string | number} value */
  const cell = (value) =>
    typeof value === "number" && !Number.isInteger(value) ? Number(value.toPrecision(3)) : value;
  const names = Object.keys(rows[0]);
  const lines = [names, names.map(() => "---"), ...rows.map((row) => Object.values(row).map(cell))];
  console.log(`\n${title}\n\n${lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n")}`);
}

/**
 * An event of exactly `bytes`, made of many small objects as real ones are.
 * @param {number} bytes
 */
export function eventOf(bytes, typeLast = false) {
  const item = { sku: "A-1001", name: "A line of an invoice", quantity: 2, amount: 1999 };
  const data = Array.from(
    { length: Math.floor((bytes - 80) / (JSON.stringify(item).length + 1)) },
    () => item,
  );
  const [id, type] = ["evt_1", "invoice.paid"];
  /** @param {string} note */
  const json = (note) =>
    JSON.stringify(typeLast ? { id, data, note, type } : { id, type, data, note });
  return json("x".repeat(bytes - json("").length));
}

/**
 * Events of each size, as bytes and as strings, by name.
 * @returns {[string, string | Buffer][]}
 */
export function bodies(typeLast = false) {
  const sizes = { "256 B": 256, "1 KiB": 1024, "20 KiB": 20 * 1024, "1 MiB": 1024 * 1024 };
  return ["bytes", "string"].flatMap((form) =>
    Object.entries(sizes).map(([size, bytes]) => {
      const text = eventOf(bytes, typeLast);
      return [`${size} ${form}`, form === "bytes" ? Buffer.from(text) : text];
    }),
  );
}

export const ORDINARY_HEADERS = {
  host: "example.com",
  "user-agent": "sender/1",
  "content-type": "application/json",
};
