import { max, maxWait } from "./timer.ts";

/** From these on, a number is a Unix time in seconds or milliseconds, and not a span. */
const unixSeconds = 1e9;
const unixMillis = 1e12;

/** Returns how long a reply asks its client to stay away, or 0. */
export function readHint(headers: Headers): number {
  const interval = headers.get("poll-interval"); // -1 asks for no more polls
  return (
    retryAfter(headers) ||
    max(
      quotaReset(headers),
      number(headers.get("x-poll-interval")) * 1000,
      interval === "-1" ? maxWait : number(interval),
    )
  );
}

/** Returns the first valid one of Retry-After and its finer forms, or 0. */
export function retryAfter(headers: Headers): number {
  const finer = ["retry-after-ms", "x-ms-retry-after-ms", "openai-poll-after-ms"];
  return (
    finer.map((name) => number(headers.get(name))).find(Boolean) ?? until(headers.get("retry-after"), headers)
  );
}

/** Returns the time until a spent quota is renewed, or 0 if none is spent. */
export function quotaReset(headers: Headers): number {
  let reset = 0;
  headers.forEach((left, name) => {
    if (!/rate-?limit.*remaining/.test(name) || name.includes("token") || +left !== 0) return;
    const renewal = name.replace("remaining", "reset");
    reset = max(reset, until(headers.get(`${renewal}-after`) ?? headers.get(renewal), headers));
  });
  // The drafts of this header write `limit=10, remaining=0, reset=3` or `"a";r=0;t=3, "b";r=5;t=60`.
  for (const quota of headers.get("ratelimit")?.split(/,(?=[^,]*;)/) ?? []) {
    if (/\b(r|remaining)=0\b/.test(quota))
      reset = max(reset, until(/\b(?:t|reset)=([\d.]+)/.exec(quota)?.[1], headers));
  }
  return reset;
}

/** Reads a span, such as "1.5" seconds or "6m0s", or a time: Unix, HTTP's or RFC 3339. */
function until(text: string | null | undefined, headers: Headers): number {
  // By the server's own clock where it can be read, since the two may differ.
  const now = parseDate(headers.get("date") ?? "") || Date.now();
  const n = number(text);
  if (n) return max(n >= unixMillis ? n - now : n >= unixSeconds ? n * 1000 - now : n * 1000, 0);
  const [, h = 0, m = 0, s = 0, ms = 0] =
    /^(?:(\d+)h)?(?:(\d+)m)?(?:([\d.]+)s)?(?:([\d.]+)ms)?$/.exec(text ?? "") ?? [];
  return max(((+h * 60 + +m) * 60 + +s) * 1000 + +ms || parseDate(text ?? "") - now || 0, 0);
}

/** Reads digits with an optional fraction. Anything else is 0. */
function number(text: string | null | undefined): number {
  return text && /^\d*\.?\d+$/.test(text) ? +text : 0;
}

/** Date.parse would make a date of "-3", and take the one HTTP form that names no zone as local time. */
function parseDate(text: string): number {
  return /\d\d:\d\d:\d\d/.test(text) ? Date.parse(text.replace(/ \d{4}$/, "$& GMT")) : NaN;
}
