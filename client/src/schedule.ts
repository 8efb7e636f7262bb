import type { PollError } from "./errors.ts";
import { forecast } from "./forecast.ts";
import { limits, reached } from "./limits.ts";
import type { Policy } from "./policy.ts";
import { type Attempt, isRefusal, type Measured } from "./record.ts";
import type { Throttle } from "./throttle.ts";
import { max, maxWait, min } from "./timer.ts";

/** Bounds the rate of attempts whatever a source does, unless the interval is shorter still. */
export const minGap = 100;

/** The most that jitter adds to a hint. A server that hands out return slots has spread its clients. */
const hintJitter = 0.05;

/** How long before the deadline a hold ends and the last attempt begins. */
const lastAttemptLead = 250;

/** The soonest that a gateway is thought to cut a request off. A quicker failure is the server's own. */
const shortestCut = 2000;

/** How long holds stay short after one was cut off. The cause may have been only a restart. */
const cutMemory = 600_000;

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
export function schedule(policy: Policy & { throttle?: Throttle }, watching: boolean, gap = 0): Schedule {
  const cap = watching ? 30_000 : 10_000;
  const {
    interval: ownPace = 0,
    maxInterval = ownPace < cap ? cap : 0, // or jitter could only shorten the gap
    slow = watching ? 1000 : 0,
    jitter = 0.1,
    hold = 25_000,
    deadline = 0,
  } = policy;
  const following = !(ownPace > 0); // the loop comes back when it is told to, and backs off from there
  const usual = following ? min(maxInterval > 0 ? maxInterval : cap, watching ? 10_000 : 2000) : ownPace;
  const limit = max(usual, maxInterval);
  const count = limits(policy, watching);
  const foresee = forecast();

  let interval = usual; // what back-off starts from
  let lastHint = 0; // of the last good attempt
  let wasRefused = false;
  let spread = false; // a good attempt has been followed by a widely varied gap, and none has failed since
  let holdsOffered: boolean | undefined;
  let shortHold = 0; // what gets through a gateway
  let shortUntil = 0;

  function nextGap(troubled: boolean): number {
    if (policy.ramp ? gap : troubled) return min(max(gap, interval) * 2, limit);
    return min(max(policy.noRecover ? gap : slow > 0 ? gap / 2 : 0, interval), limit);
  }

  function afterHint(hint: number): number {
    return max(min(minGap, interval), between(hint, 1, 1 + min(jitter, hintJitter)));
  }

  function nextWait({ error, elapsed }: Measured, after: number, paced: number): number {
    // The first gap and the one after a failure vary widely, since those are when a crowd is in step.
    const share = min(jitter > 0 && !spread ? max(jitter, 0.5) : jitter, 1);
    spread = !error;
    const floor = afterHint(after);
    const wait = max(
      error && !after ? afterHint(lastHint) : floor, // an outage must not draw more attempts than health did
      between(paced, 1 - share, min(1 + share, maxInterval > 0 ? limit / paced : 2)),
    );
    const lastAttempt = deadline - elapsed - lastAttemptLead;
    return lastAttempt >= floor ? min(wait, lastAttempt) : wait;
  }

  /** Learns how the source holds attempts, and says whether it held this one. */
  function wasHeld({ error, held, hold, latency, elapsed }: Measured): boolean | undefined {
    if (error && latency >= shortestCut && latency <= hold * 1.1) {
      shortHold = (latency * 2) / 3;
      shortUntil = elapsed + cutMemory;
    }
    holdsOffered ||= held;
    // A cache on the way may strip a 304 of the word that it was held.
    return held || (holdsOffered && reached(latency, hold * 0.9));
  }

  return {
    interval,
    hold(elapsed) {
      const timeLeft = deadline > 0 ? max(deadline - elapsed - lastAttemptLead, 0) : maxWait;
      return hold > 0 ? min(hold, timeLeft, elapsed < shortUntil ? shortHold : hold) : -1;
    },
    next(attempt) {
      const { error, held, latency } = attempt;
      const after = min(attempt.after ?? 0, maxWait);
      if (error) {
        spread = false;
      } else {
        lastHint = after;
        interval = following && (after || held) ? min(max(after, min(2000, usual)), limit) : usual;
      }
      // One refusal is no failure if its hint or a throttle deals with it. A second shows that they do not.
      const refused = isRefusal(attempt);
      const excused = refused && !wasRefused && ((following && after > 0) || !!policy.throttle);
      const failed = !!error && !excused;
      wasRefused = refused;

      const troubled = (!wasHeld(attempt) && reached(latency, slow)) || failed;
      gap = nextGap(troubled);
      const [remaining, foreseen = gap] = foresee(attempt, interval) ?? [];
      const paced = troubled ? gap : min(foreseen, limit);

      // A source that claims to hold but answers at once with nothing is not doing the waiting.
      const sourceWaits = held && (attempt.changed || latency >= min(attempt.hold, 1000) / 2);
      const wait =
        (following && after > 0 && !failed) || sourceWaits
          ? afterHint(after)
          : nextWait(attempt, after, paced);
      return count({ ...attempt, after, remaining, gap: paced, wait });
    },
  };
}

/** Multiplies by a random factor from low to high, if there is such a range. */
function between(time: number, low: number, high: number): number {
  return high > low ? time * (low + Math.random() * (high - low)) : time;
}
