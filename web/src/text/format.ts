import { type Doc, type Quote, sourceOf } from "../shapes.ts";

const whole = new Intl.NumberFormat("en");
const rough = new Intl.NumberFormat("en", { maximumSignificantDigits: 2 });
const moment = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** A time as the reader's own region writes it. */
export function date(time: string | number): string {
  return moment.format(new Date(time));
}

/** "manual.pdf, page 3". */
export function place(quote: Quote): string {
  return sourceOf(quote) + (quote.page ? `, page ${quote.page}` : "");
}

/** "1 page", "1,200 pages". */
export function count(n: number, noun: string): string {
  return `${whole.format(n)} ${noun}${n === 1 ? "" : "s"}`;
}

export function number(n: number): string {
  return whole.format(n);
}

export function percent(share: number): string {
  return `${rough.format(share * 100)}%`;
}

export function size(bytes: number): string {
  if (bytes < 1e3) return count(bytes, "byte");
  if (bytes < 995e3) return `${rough.format(bytes / 1e3)} kB`;
  if (bytes < 995e6) return `${rough.format(bytes / 1e6)} MB`;
  return `${rough.format(bytes / 1e9)} GB`;
}

export function duration(seconds: number): string {
  if (seconds < 0.995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 90) return `${rough.format(seconds)} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  return `${rough.format(seconds / 3600)} h`;
}

/** An estimate that has run out promises nothing new, and never counts below zero. */
export function timeLeft(ms: number): string {
  if (ms < -3000) return "longer than expected";
  if (ms < 1000) return "a moment left";
  return `${duration(Math.round(ms / 1000))} left`;
}

/** A document keeps its place in line while it is read ahead of its turn, but is not waiting then. */
export function outlook(
  { stage, queue_position: place }: Pick<Doc, "stage" | "queue_position">,
  msLeft: number | undefined,
): { stage: string; aside?: string } {
  const left = msLeft === undefined ? undefined : timeLeft(msLeft);
  if (stage !== "queued") return { stage: "Processing…", aside: left };
  return { stage: "Queued", aside: place > 0 ? `number ${number(place)} in line` : left };
}

/** The ending of a file's name, if it is short enough for a badge. */
export function extension(filename: string): string {
  return /\.(\w{1,4})$/.exec(filename)?.[1] ?? "file";
}
