import { PollError } from "./errors.ts";
import type { Policy } from "./policy.ts";

export const { min, max } = Math;

/** Bounds the rate of attempts whatever a source does, unless the interval is shorter still. */
export const minGap = 100;

/** A day. It keeps an absurd hint from ending all attempts for good, and a timer from overflowing. */
export const maxWait = 864e5;

/** The most that jitter adds to a hint. A server that hands out return slots has spread its clients. */
const hintJitter = 0.05;

/** How long before the deadline a hold ends and the last attempt begins. */
const lastAttemptLead = 250;

/** The record of one attempt. */
export interface Attempt {
  /** From the start of the wait to the end of this attempt. */
  elapsed: number;
  /** How long the loop was paused since the attempt before. */
  paused: number;
  /** Of this attempt, time held included. */
  latency: number;
  /** As in the query. */
  hold: number;
  /** As in the reading. */
  after: number;
  /** As in the reading. */
  held?: boolean;
  /** As in the reading. */
  refused?: boolean;
  /** Set if the attempt failed. */
  error?: unknown;
  /** The attempt brought a change. */
  changed: boolean;
  /** Attempts made, this one included. */
  n: number;
  /** Failed attempts in a row, refusals aside. */
  errors: number;
  /** What the pace asks for, before jitter and hints. */
  gap: number;
  /** Until the next attempt; 0 if there is none. */
  wait: number;
}

export type Measured = Omit<Attempt, "after" | "n" | "errors" | "gap" | "wait"> & { after?: number };

/** The arithmetic of one loop, with no clock or timer. It gives the same times as the Go library's. */
export interface Schedule {
  /** The gap when all is well. */
  interval: number;
  /** The hold to ask for in an attempt that begins at `elapsed`. */
  hold(elapsed: number): number;
  /** Completes the record of an attempt, and gives the reason to give up if there is one. */
  next(attempt: Measured): [Attempt, PollError | undefined];
}

/** `watching` chooses the defaults of watch over those of poll. `gap` is one to carry on from. */
export function schedule(policy: Policy, watching: boolean, gap = 0): Schedule {
  const cap = watching ? 30_000 : 10_000;
  const {
    interval: ownPace = 0,
    maxInterval = ownPace < cap ? cap : 0, // or jitter could only shorten the gap
    slow = watching ? 1000 : 0,
    jitter = 0.1,
    hold = 25_000,
    deadline = 0,
    patience = watching || deadline ? 0 : 300_000,
    maxAttempts = 0,
    maxErrors = watching ? 0 : 5,
  } = policy;
  const usual = ownPace > 0 ? ownPace : min(maxInterval > 0 ? maxInterval : cap, watching ? 10_000 : 2000);
  const limit = max(usual, maxInterval);

  let interval = usual; // what back-off starts from
  let n = 0;
  let errors = 0;
  let quietSince = 0;
  let spread = false; // a gap after a good attempt has been varied widely, and no attempt has failed since

  function nextGap(troubled: boolean): number {
    if (policy.ramp ? gap : troubled) return min(max(gap, interval) * 2, limit);
    return min(max(policy.noRecover ? gap : slow > 0 ? gap / 2 : 0, interval), limit);
  }

  function nextWait(attempt: Measured, after: number): number {
    const floor = max(min(minGap, interval), between(after, 1, 1 + min(jitter, hintJitter)));
    // A source that claims to hold but answers at once with nothing is not doing the waiting.
    const sourceWaits = attempt.held && (attempt.changed || attempt.latency >= min(attempt.hold, 1000) / 2);
    if (sourceWaits || (after && !ownPace)) return floor;

    // The first gap and the one after a failure vary widely, since those are when a crowd is in step.
    const share = min(jitter > 0 && !spread ? max(jitter, 0.5) : jitter, 1);
    spread = !attempt.error;
    const wait = max(floor, between(gap, 1 - share, min(1 + share, maxInterval > 0 ? limit / gap : 2)));
    const lastAttempt = deadline - attempt.elapsed - lastAttemptLead;
    return !ownPace && lastAttempt >= floor ? min(wait, lastAttempt) : wait;
  }

  function verdict({ error, elapsed }: Measured, after: number): PollError | undefined {
    if (error instanceof PollError) return error;
    if (reached(errors, maxErrors)) return new PollError("too-many-errors", error);
    if (
      reached(n, maxAttempts) ||
      reached(elapsed - quietSince, patience) ||
      reached(elapsed + after, deadline)
    ) {
      return new PollError("still-running", error);
    }
  }

  return {
    interval,
    hold: (elapsed) =>
      hold > 0 ? min(hold, deadline ? max(deadline - elapsed - lastAttemptLead, 0) : hold) : -1,
    next(attempt) {
      const { error, refused, latency } = attempt;
      const after = min(attempt.after ?? 0, maxWait);
      // A source that has been inviting attempts is not left alone for twice the default over one failure.
      if (error) spread = false;
      else interval = !ownPace && (after || attempt.held) ? min(usual, max(after, 2000)) : usual;
      if (!refused) errors = error ? errors + 1 : 0;
      n++;

      // A bare answer at the end of a full hold was held, whether or not it says so.
      const held = attempt.held || reached(latency, attempt.hold * 0.9);
      gap = nextGap(!!error || (!held && reached(latency, slow)));
      const wait = nextWait(attempt, after);

      quietSince = attempt.changed
        ? attempt.elapsed
        : quietSince + attempt.paused + (refused ? latency + wait : 0);
      return [{ ...attempt, after, n, errors, gap, wait }, verdict(attempt, after)];
    },
  };
}

/** A limit of zero is none. */
function reached(amount: number, limit: number): boolean {
  return limit > 0 && amount >= limit;
}

/** Multiplies by a random factor from low to high, if there is such a range. */
function between(time: number, low: number, high: number): number {
  return high > low ? time * (low + Math.random() * (high - low)) : time;
}
