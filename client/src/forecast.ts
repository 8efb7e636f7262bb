import type { Measured } from "./record.ts";
import { max, min } from "./timer.ts";

// The gaps that progress sets. They are those of forecast.go, which gives the reasons.

/** The share of the time left that is waited. */
const closeIn = 0.85;

/** The shortest gap, as a share of the usual one. */
const nearGap = 0.3;

/** The longest gap, as a multiple of the usual one, unless the job is young. */
const farGap = 1.8;

/** A job is young until it reaches this progress, or has run for this many usual gaps. */
const earlyPart = 0.4;
const earlyGaps = 9;

/** The share of its lateness for which a late job is left alone. */
const overdueGap = 0.25;

type Sample = [time: number, progress: number];

/** Learns from an attempt, and returns the time left and the gap that it calls for, if it can tell. */
export type Forecast = (attempt: Measured, interval: number) => [remaining: number, gap: number] | undefined;

/** Estimates a job's end from its mean speed since it was first seen to move. */
export function forecast(): Forecast {
  let first: Sample = [0, Infinity];
  let last = first; // the latest advance

  return ({ elapsed, error, progress = 0 }, interval) => {
    const share = progress > 0 ? min(progress, 1) : 0;
    if (!error && share > last[1]) last = [elapsed, share];
    // Progress that falls is that of a new stage.
    else if (!error && (!share || share < last[1])) first = last = [elapsed, share];
    if (first === last) return;

    const [time, done] = last;
    const until = (goal: number) =>
      time - elapsed + max(((time - first[0]) * (goal - done)) / (done - first[1]), 0);
    const remaining = until(1);
    const young = min(until(earlyPart), first[0] + earlyGaps * interval - elapsed);
    const near = interval * nearGap;
    return remaining < 0
      ? [0, min(max(-remaining * overdueGap, near), interval)]
      : [remaining, min(max(remaining * closeIn, near), max(interval * farGap, young))];
  };
}
