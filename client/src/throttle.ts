import { max, min, now, setTimer } from "./timer.ts";

// These are the figures of throttle.go, which gives the reasons. Rates are in attempts a second.

const startRate = 20;
const slowestRate = 0.2;

/** How far attempts may run ahead of the rate. */
const burst = 250;

/** Each refusal multiplies the rate by this, though never to less than half in one second. */
const slowDown = 0.92;

/** What each attempt that had to wait adds to the rate, once the last refusal is calmAfter ago. */
const maxGain = 0.7;
const calmAfter = 20_000;

/** Makes loops share a quota that they do not know: they begin in turn, and slow down together. */
export interface Throttle {
  /**
   * Calls back when an attempt may begin, perhaps at once, and returns how to leave the queue. A loop
   * that was refused has had its turn in vain, so it goes before the rest.
   */
  join: (begin: () => void, refused: boolean) => () => void;
  /** Takes a refusal, with its hint or 0. */
  refuse: (hint: number) => void;
}

export function throttle(): Throttle {
  const ahead = new Set<() => void>();
  const rest = new Set<() => void>();
  let timer: ReturnType<typeof setTimer> | undefined;
  let rate = startRate;
  let next = -Infinity; // when the next attempt may begin
  let refusedAt = -Infinity;
  let floor = 0; // of the rate, until floorEnds
  let floorEnds = -Infinity;

  function admit() {
    clearTimeout(timer);
    const time = now();
    for (const queue of [ahead, rest]) {
      for (const begin of queue) {
        if (time < next) {
          timer = setTimer(admit, next - time);
          return;
        }
        if (next >= time - burst) rate += maxGain * min((time - refusedAt) / calmAfter, 1);
        next = max(next, time - burst) + 1000 / rate;
        queue.delete(begin);
        begin();
      }
    }
  }

  return {
    join(begin, refused) {
      const queue = refused ? ahead : rest;
      queue.add(begin);
      admit();
      return () => {
        queue.delete(begin);
        admit();
      };
    },
    refuse(hint) {
      refusedAt = now();
      if (hint) next = max(next, refusedAt + hint);
      if (refusedAt > floorEnds) {
        floor = max(rate / 2, slowestRate);
        floorEnds = refusedAt + 1000;
      }
      rate = max(rate * slowDown, floor);
    },
  };
}
