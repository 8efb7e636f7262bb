import { fingerprint } from "./fingerprint.ts";
import { Problem } from "./problem.ts";
import type { Reading } from "./source.ts";

/** How far a loop has come. */
export interface Position {
  version?: string;
  /** The fingerprint of the last reading. */
  seen?: string;
  /** When the last good attempt ended, by the clock that tabs share. */
  asOf: number;
}

/** An attempt's reading, with what a tab that did not make it must know. */
export interface Outcome<T> extends Reading<T> {
  /** What the tab that made it had seen before. */
  from: string | undefined;
  /** By the clock that tabs share. */
  began: number;
  hold: number;
  latency: number;
  /** Until the leader's next attempt. */
  wait?: number;
  /** The members of an error that is a `Problem`. A copy in another tab has only the message. */
  problem?: [string, unknown][];
}

/** Readies the leader's outcome for the other tabs. */
export function pack<T>(outcome: Outcome<T>, wait: number): Outcome<T> {
  return {
    ...outcome,
    wait,
    problem: outcome.error instanceof Problem ? Object.entries(outcome.error) : undefined,
  };
}

export function unpack<T>(outcome: Outcome<T>): Outcome<T> {
  const { error, problem } = outcome;
  if (problem)
    Object.setPrototypeOf(Object.assign(error as Error, Object.fromEntries(problem)), Problem.prototype);
  return outcome;
}

/** Says whether another tab's outcome is sure to leave nothing out, and not to take the value back. */
export function followsOn<T>(outcome: Outcome<T>, { seen, asOf }: Position): boolean {
  if (outcome.error || outcome.from === seen) return true;
  return "value" in outcome && (fingerprint(outcome) === seen || (!outcome.partial && outcome.began >= asOf));
}
