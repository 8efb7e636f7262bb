/**
 * How often to poll and when to give up. Times are in milliseconds. A limit of 0 or less means "none".
 *
 * The gap between attempts doubles after one that failed or was slow, up to `maxInterval`, and halves
 * after a good one, down to `interval`. Where no attempt counts as slow, one good attempt brings it back.
 */
export interface Policy {
  /**
   * The usual gap, which a hint can only lengthen. Without it the loop returns when the source tells
   * it to, and with no hint after 2 s (`poll`) or 10 s (`watch`).
   */
  interval?: number;
  /** Caps the gap, though not a hint. Default: 10 s for `poll`, 30 s for `watch`. With 0 it never grows. */
  maxInterval?: number;
  /** The latency from which an attempt is slow, time held aside. Default: none for `poll`, 1 s for `watch`. */
  slow?: number;
  /** Doubles the gap after every attempt, good or bad. */
  ramp?: boolean;
  /** Leaves the gap as it is after a good attempt. */
  noRecover?: boolean;
  /** The share by which each gap is varied, so that clients drift apart. Default: 0.1. */
  jitter?: number;
  /**
   * How long a source may wait for a change before it answers. Default: 25 s, and less after a gateway
   * has cut a hold off. A job's progress does not end a hold, so to show progress ask for a short one;
   * the job's end is still heard at once.
   */
  hold?: number;
  /** Limits one attempt, on top of any time that its source may hold it. Default: 10 s. */
  requestTimeout?: number;
  /** Ends the wait this long after its start. A loop that was paused past it gets one more attempt. */
  deadline?: number;
  /**
   * Ends the wait after this long with no change, not counting pauses and waits that a refusal
   * ordered. Default: 5 minutes for a `poll` with no deadline, otherwise none.
   */
  patience?: number;
  /** Ends the wait after this many attempts. Default: none. */
  maxAttempts?: number;
  /**
   * Ends the wait after this many failed attempts in a row. Default: none for `watch`, and 5 for `poll`.
   * But a `poll` with a deadline waits out any outage once its source has answered.
   */
  maxErrors?: number;
}

function fixed(interval: number, maxAttempts: number): Policy {
  return { interval, maxInterval: 0, jitter: 0, hold: 0, maxAttempts, maxErrors: 5 };
}

/**
 * Every 2 s, at most 60 times. Like `relaxed`, `eager` and `ramp`, it keeps its pace through errors,
 * stops after 5 in a row, has no jitter and never asks to be held.
 */
export const steady: Readonly<Policy> = fixed(2000, 60);

/** Every 5 s, at most 48 times. */
export const relaxed: Readonly<Policy> = fixed(5000, 48);

/** Every 500 ms, at most 240 times. */
export const eager: Readonly<Policy> = fixed(500, 240);

/** Waits 1 s, 2 s, 4 s and from then on 5 s. */
export const ramp: Readonly<Policy> = { ...fixed(1000, 0), maxInterval: 5000, ramp: true };

/** For one of very many watchers: every 10 s, and up to 30 s while attempts fail or take 1 s or more. */
export const crowd: Readonly<Policy> = { interval: 10_000, maxInterval: 30_000, slow: 1000 };
