import { onAbort } from "./browser.ts";
import { type Driver, driver } from "./driver.ts";
import { PollError } from "./errors.ts";
import { fingerprint } from "./fingerprint.ts";
import { nameOf, type Settings } from "./options.ts";
import type { Position } from "./outcome.ts";
import type { Attempt } from "./record.ts";
import { schedule } from "./schedule.ts";
import type { Source } from "./source.ts";
import { storedGap } from "./storage.ts";

/** The values of a loop, each different from the last. Leaving a `for await` stops the loop. */
export interface Watcher<T> extends AsyncIterableIterator<T> {
  /** Stops the loop, even in mid-wait. */
  return: () => Promise<IteratorResult<T>>;
  /** Polls now, whatever the back-off or the hint: it is for a person's "try now". Attempts never overlap. */
  refresh: () => void;
}

export type Loop<T> = Watcher<T> & Pick<Driver<T>, "askAnew">;

/** A watcher throws no transient error, so one that nobody observes would fail in silence. */
function warn({ error, errors, wait }: Attempt) {
  if (error && errors === 1 && wait) console.warn("bide: still trying after", error);
}

/**
 * The one loop behind poll, watch, feed, group and batch. It starts at the first call of next, and
 * turns the outcomes of attempts into values and an ending. `since` is a version to carry on from.
 */
export function loop<T>(source: Source<T>, options: Settings<T>, watching: boolean, since?: string): Loop<T> {
  const { signal, until, observe = watching ? warn : undefined } = options;
  const name = nameOf(options, watching);
  const plan = schedule(options, watching, storedGap(name));
  const stop = new AbortController();
  const isStopped = () => stop.signal.aborted;
  let running: Driver<T> | undefined;
  const begin = () => (running ??= driver(source, options, plan, watching, name, stop.signal));

  async function* run() {
    const position: Position = { version: since, seen: since && fingerprint({ version: since }), asOf: 0 };
    const { next, settle, clock } = begin();
    let last: T | undefined;
    let progress: number | undefined;
    onAbort(signal, () => stop.abort(), stop.signal);

    try {
      for (;;) {
        signal?.throwIfAborted();
        if (isStopped()) return;
        const outcome = await next(position);
        if (!outcome) continue;

        const seen = "value" in outcome || outcome.version ? fingerprint(outcome) : position.seen;
        const changed = seen !== position.seen;
        const hasValue = changed && "value" in outcome;
        if (changed) Object.assign(position, { seen, version: outcome.version });
        if (!outcome.error) position.asOf = outcome.began + outcome.latency;
        if (hasValue) last = outcome.value;
        if (hasValue && !outcome.done && !outcome.error) progress = options.progress?.(last as T);
        const done = !!outcome.done || (hasValue && until?.(last as T));

        const [attempt, ending] = plan.next({ ...outcome, ...clock(), changed, progress });
        settle(outcome, attempt);
        const backedOff = attempt.gap > plan.interval && !options.ramp && !attempt.remaining;
        storedGap(name, backedOff ? attempt.gap : 0);
        if (done || ending) attempt.wait = 0;
        observe?.(attempt, last);
        if (hasValue && !isStopped()) yield last as T;
        if (done) return;
        if (ending && !isStopped()) throw ending;
      }
    } catch (error) {
      if (error instanceof PollError) error.last = last;
      throw error;
    } finally {
      stop.abort();
    }
  }

  const values = run();
  const watcher: Loop<T> = {
    [Symbol.asyncIterator]: () => watcher,
    next: () => values.next(),
    return() {
      stop.abort(); // a generator would put the return behind a next that may be minutes from done
      return values.return();
    },
    refresh: () => running?.refresh(),
    askAnew: (ifLeading) => begin().askAnew(ifLeading),
  };
  return watcher;
}
