import { signal } from "@preact/signals";

let ticking: number | undefined;

/** The time, to the second. It ticks only while something on screen shows it. */
export const now = signal(Date.now(), {
  watched() {
    ticking = window.setInterval(() => (now.value = Date.now()), 1000);
  },
  unwatched() {
    clearInterval(ticking);
  },
});

/** Milliseconds until a time on this browser's clock. A view that calls it is drawn every second. */
export function until(time: number): number {
  return time - Math.max(now.value, Date.now());
}

let serverAhead = 0;

/** Learns from a reply's Date header how far the two clocks differ. The header has only seconds. */
export function compareClocks(date: string | null): void {
  const ahead = Date.parse(date ?? "") - Date.now();
  serverAhead = Math.abs(ahead) > 3000 ? ahead : 0;
}

/** Turns a time on the server's clock into one on this browser's. */
export function localTime(serverTime: string): number {
  return Date.parse(serverTime) - serverAhead;
}
