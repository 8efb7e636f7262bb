import type { Problem } from "./problem.ts";

/** The record of one attempt. */
export interface Attempt {
  /** In a group, the key. */
  key?: string;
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
  /** As in the reading. */
  verdict?: string;
  /** Set if the attempt failed. */
  error?: unknown;
  /** The attempt found a change. */
  changed: boolean;
  /** What the `progress` option made of the latest value. */
  progress?: number;
  /** Until the job's end, as its progress suggests; 0 if it is overdue. */
  remaining?: number;
  /** Attempts made, this one included. */
  n: number;
  /** Failed attempts in a row, refusals aside. */
  errors: number;
  /** What the pace asks for, before jitter and hints. */
  gap: number;
  /** Until the next attempt; 0 if there is none. */
  wait: number;
}

/** The part of a record that the loop measures. The schedule works out the rest. */
export type Measured = Omit<Attempt, "after" | "n" | "errors" | "gap" | "wait"> & { after?: number };

/** Says whether the other side was pacing this one: with a hint, or by a bare 429. */
export function isRefusal({ refused, error }: Measured): boolean {
  return refused || (error as Partial<Problem> | undefined)?.status === 429;
}
