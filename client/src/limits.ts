import { PollError } from "./errors.ts";
import type { Policy } from "./policy.ts";
import { type Attempt, isRefusal } from "./record.ts";

/** Counts an attempt. Returns its whole record, and the reason to give up after it, if there is one. */
export type Limits = (attempt: Omit<Attempt, "n" | "errors">) => [Attempt, PollError | undefined];

/** Decides when one caller gives up. */
export function limits(policy: Policy, watching: boolean): Limits {
  const { deadline = 0, patience = watching || deadline > 0 ? 0 : 300_000, maxAttempts = 0 } = policy;
  let n = 0;
  let errors = 0;
  let quietSince = 0;
  let answered = false;

  return (attempt) => {
    const { error, refused, elapsed, after } = attempt;
    n++;
    if (!refused) errors = error ? errors + 1 : 0;
    if (attempt.changed) quietSince = elapsed;
    else quietSince += attempt.paused + (refused ? attempt.latency + attempt.wait : 0);
    // Once the source has shown that it exists, a deadline decides how long an outage is waited out.
    answered ||= !error || isRefusal(attempt);
    const { maxErrors = watching || (deadline > 0 && answered) ? 0 : 5 } = policy;

    let ending;
    if (error instanceof PollError) ending = error;
    else if (reached(errors, maxErrors)) ending = new PollError("too-many-errors", error);
    else if (
      reached(n, maxAttempts) ||
      reached(elapsed - quietSince, patience) ||
      reached(elapsed + after, deadline)
    )
      ending = new PollError("still-running", error);
    return [{ ...attempt, n, errors }, ending];
  };
}

/** A limit of zero or less is none. */
export function reached(amount: number, limit: number): boolean {
  return limit > 0 && amount >= limit;
}
