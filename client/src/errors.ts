/**
 * Why a wait ended without a result.
 *
 * - `job-failed`: the polling worked and the job did not.
 * - `still-running`: time ran out (`deadline`, `patience` or `maxAttempts`). The wait can be taken up again.
 * - `too-many-errors`: `maxErrors` attempts in a row failed.
 * - `permanent`: an attempt failed in a way that trying again cannot mend.
 * - `stopped`: a group's `stop` or `close` was called.
 */
export type Reason = "job-failed" | "still-running" | "too-many-errors" | "permanent" | "stopped";

/** The ending of a wait. A source throws one to end the wait at once. */
export class PollError extends Error {
  override name = "PollError";
  declare readonly reason: Reason;
  /** The last value seen, if there was one. */
  declare last?: unknown;

  /** `cause` is the last attempt's failure, if it failed. */
  constructor(reason: Reason, cause?: unknown) {
    super(cause instanceof Error ? `${reason}: ${cause.message}` : reason, { cause });
    this.reason = reason;
  }
}

export function permanent(message: string): PollError {
  return new PollError("permanent", new Error(message));
}
