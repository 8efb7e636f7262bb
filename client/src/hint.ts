/** In order of preference. Those that end in "ms" are in milliseconds, the rest in seconds. */
const names = [
  "retry-after-ms",
  "x-ms-retry-after-ms",
  "openai-poll-after-ms",
  "retry-after",
  "x-poll-interval",
];

/** Returns the first valid hint of a reply, or 0. */
export function readHint(headers: Headers): number {
  for (const name of names) {
    const value = headers.get(name) ?? "";
    const hint = /^\d+$/.test(value)
      ? +value * (name.endsWith("ms") ? 1 : 1000)
      : // By the server's own clock where it can be read, since the two may differ.
        parseDate(value) - (parseDate(headers.get("date") ?? "") || Date.now());
    if (hint > 0) return hint;
  }
  return 0;
}

/** Date.parse would make a date of "1.5", and take the one HTTP form that names no zone as local time. */
function parseDate(text: string): number {
  return /^[A-Z].* \d\d:\d\d:\d\d /.test(text) ? Date.parse(text.replace(/( GMT)?$/, " GMT")) : NaN;
}
