/**
 * A source makes one attempt to read whatever is being waited for. What it throws is taken to be transient, and
 * the loop tries again, unless it is a `PollError`.
 */
export type Source<T> = (query: Query) => Promise<Reading<T>>;

/** What a loop tells its source. A source may ignore all of it. */
export interface Query {
  /** That of the last reading. */
  version: string | undefined;
  /**
   * How long the source may wait for a change before it answers. Zero asks for an answer now, from a
   * loop whose other attempts may be held; a negative hold is from one that never is.
   */
  hold: number;
  /** Aborts when the answer is no longer wanted. */
  signal: AbortSignal;
  /** Starts the request timeout again. Call it while a long answer is still arriving. */
  keepAlive?: () => void;
}

/** What one attempt found. With no `value` member there is nothing to show, though `version` and `done` count. */
export interface Reading<T> {
  value?: T;
  /** Opaque, and equal only for equal values. Without one, values are compared by their contents. */
  version?: string;
  /** Nothing will follow. */
  done?: boolean;
  /** What decided whether the job has ended, such as `.status is "failed"`. */
  verdict?: string;
  /** The value is only what came after the query's version, as the page of a feed is. */
  partial?: boolean;
  /** The source does the waiting, so its latency is not slowness and the loop need not wait as well. */
  held?: boolean;
  /** The source's hint: do not poll again sooner. */
  after?: number;
  /** The attempt failed. Returning an error, rather than throwing it, lets `after` go with it. */
  error?: unknown;
  /** The error is the other side pacing this one. It uses up neither `maxErrors` nor `patience`. */
  refused?: boolean;
}
