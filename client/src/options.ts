import type { Policy } from "./policy.ts";
import type { Attempt } from "./record.ts";
import type { Throttle } from "./throttle.ts";

export interface Options<T> extends Policy {
  /** Says whether a value is the last. */
  until?: (value: T) => boolean;
  /**
   * Gives the share of the job that a value shows to be done, from 0 to 1. The loop then estimates the
   * end, and polls rarely at first and closely near it.
   */
  progress?: (value: T) => number | undefined;
  /** Ends the wait, which then throws the signal's reason. */
  signal?: AbortSignal;
  /**
   * Called after each attempt, failed ones and those that another tab made included. Without it, a
   * watcher warns on the console when its attempts begin to fail.
   */
  observe?: (attempt: Attempt, last: T | undefined) => void;
  /** By default a hidden tab makes no attempts, and makes one at once when it is shown. */
  whenHidden?: "pause" | "continue";
  /**
   * Names what is being polled. Among loops with the same name and policy one tab polls for all,
   * and a backed-off gap outlives a reload. The default is the URL, unless there are headers, which
   * might name a user. `false` keeps the loop to itself.
   */
  share?: string | false;
}

/** A loop's options, with what a group adds. */
export interface Settings<T> extends Options<T> {
  throttle?: Throttle;
}

/** What tabs and storage know a loop by. Only loops that would do the same thing may stand in for each other. */
export function nameOf<T>(options: Options<T>, watching: boolean): string | undefined {
  return options.share ? `bide${JSON.stringify([options, watching, !options.until])}` : undefined;
}
