import { channel, isHidden, isOffline, lead, onAbort, onPageChange, storedGap } from "./browser.ts";
import { PollError } from "./errors.ts";
import type { Policy } from "./policy.ts";
import { type Attempt, max, maxWait, min, minGap, schedule } from "./schedule.ts";
import type { Reading, Source } from "./source.ts";

export interface Options<T> extends Policy {
  /** Says whether a value is the last. */
  until?: (value: T) => boolean;
  /** Ends the wait, which then throws the signal's reason. */
  signal?: AbortSignal;
  /** Called after each attempt, failed ones and those that another tab made included. */
  observe?: (attempt: Attempt, last: T | undefined) => void;
  /** By default a hidden tab makes no attempts, and looks at once when it is shown. */
  whenHidden?: "pause" | "continue";
  /**
   * Names what is being looked at. Among loops with the same name and policy one tab polls for all,
   * and a backed-off gap outlives a reload. The default is the URL, unless there are headers, which
   * might name a user. `false` keeps the loop to itself.
   */
  share?: string | false;
}

/** The values of a loop, each different from the last. Leaving a `for await` stops the loop. */
export interface Watcher<T> extends AsyncIterableIterator<T> {
  /** Stops the loop, even in mid-wait. */
  return: () => Promise<IteratorResult<T>>;
  /** Polls now, whatever the back-off or the hint: it is for a person's "try now". Looks never overlap. */
  refresh: () => void;
}

export interface Loop<T> extends Watcher<T> {
  /** Cuts a held attempt short, and makes the next an unheld one. With `ifLeading`, only in the leading tab. */
  askAnew: (ifLeading?: boolean) => void;
}

/** An attempt, with what a tab that did not make it must know. */
interface Outcome<T> extends Reading<T> {
  from: string | undefined;
  hold: number;
  latency: number;
}

/** What tabs and storage know a loop by. Only loops that would do the same thing may stand in for each other. */
export function nameOf<T>(options: Options<T>, watching: boolean): string | undefined {
  return options.share ? `bide${JSON.stringify([options, watching, !options.until])}` : undefined;
}

/** Identifies a value, so that news can be told from a repeat. */
export function fingerprint<T>({ version, value, done }: Reading<T>): string {
  return JSON.stringify([version ?? value, done]);
}

/**
 * The one loop behind poll, watch, feed, group and batch. It starts at the first call of next.
 *
 * Of the tabs that share a loop, the visible one that holds a Web Lock leads: it makes the attempts and
 * sends each outcome to the rest, who run it through their own schedules as if they had made it. A
 * tab that cannot use an outcome, because it has missed one, makes an unheld attempt of its own.
 */
export function loop<T>(
  source: Source<T>,
  options: Options<T>,
  watching: boolean,
  version?: string,
): Loop<T> {
  const { signal, until, observe, deadline, requestTimeout = 10_000 } = options;
  const timeout = requestTimeout > 0 ? requestTimeout : maxWait;
  const name = nameOf(options, watching);
  const stop = new AbortController();
  const now = () => performance.now();

  let send: ((message: Outcome<T> | null) => void) | undefined; // null asks the leader to look now
  let heard: Outcome<T> | undefined;
  let candidacy: AbortController | undefined;
  let leading = false;
  let offline = false;
  let local = false; // the source has answered although the browser calls itself offline
  let behind = watching; // the loop wants the present state before it is held
  let due = 0;
  let looking: AbortController | undefined;
  let holding = false;
  let wake: (() => void) | undefined;

  const isStopped = () => stop.signal.aborted;
  const isPaused = () => offline || (isHidden() && options.whenHidden !== "continue");

  /** Acts on any change of circumstance. */
  function adjust() {
    if (isPaused() || isStopped()) {
      looking?.abort();
      candidacy?.abort();
      candidacy = undefined;
      leading = false;
    } else if (name && send && !candidacy) {
      candidacy = new AbortController();
      lead(name, candidacy.signal, () => {
        leading = true;
        adjust();
      });
    }
    wake?.();
  }

  function halt() {
    stop.abort();
    adjust();
  }

  function nap(time: number) {
    return new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, min(Math.ceil(time), maxWait));
      wake = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }

  /** Calls the source once. An attempt that is cut short has no outcome, since it says nothing of the source. */
  async function look(hold: number, limit: number): Promise<Outcome<T> | undefined> {
    const began = now();
    const request = (looking = new AbortController());
    holding = hold > 0;
    let timer;
    const reading = await new Promise<Reading<T> | undefined>((resolve, reject) => {
      timer = setTimeout(reject, min(limit, maxWait), new Error("no answer in time"));
      onAbort(request.signal, () => resolve(undefined));
      source({ version, hold, signal: request.signal }).then(resolve, reject);
    }).catch((error: unknown): Reading<T> | undefined => {
      offline = !local && isOffline();
      return offline ? undefined : { error: error || new Error() };
    });
    clearTimeout(timer);
    request.abort();
    adjust();
    return reading && { ...reading, from: version, hold, latency: now() - began };
  }

  /** Returns what the leader found, if it follows on from what this tab has. */
  function adopt(): Outcome<T> | undefined {
    const outcome = heard;
    heard = undefined;
    if (!outcome || outcome.error || outcome.from === version) return outcome;
    if ("value" in outcome && (!outcome.partial || outcome.version === version)) return outcome;
    behind = true;
  }

  async function* run() {
    const start = now();
    const plan = schedule(options, watching, storedGap(name));
    let end = deadline ? start + deadline : Infinity;
    let earliest = 0; // what a return from a pause must still wait for
    let paused = 0;
    let seen = version && fingerprint({ version });
    let last: T | undefined;

    onAbort(signal, halt, stop.signal);
    onPageChange(stop.signal, ({ type }) => {
      if (type.endsWith("line")) offline = isOffline();
      adjust();
    });
    send = channel<Outcome<T> | null>(name, stop.signal, (message) => {
      if (message) heard = message;
      else if (leading) due = 0;
      adjust();
    });
    behind ||= !!send;
    adjust();

    try {
      for (;;) {
        signal?.throwIfAborted();
        if (isStopped()) return;

        let outcome = adopt();
        if (!outcome) {
          const time = now();
          if (isPaused()) {
            await nap(maxWait);
            paused += now() - time;
            due = earliest;
            behind = true;
            if (now() >= end) end = now() + timeout; // the job may have ended in time
            continue;
          }
          if (time >= end) throw new PollError("still-running");

          // A follower steps in only if the leader has been silent for too long.
          const fullHold = plan.hold(time - start);
          const leads = leading || !send;
          const wait = min(leads || behind ? due : due + fullHold + timeout, end) - time;
          if (wait > 0) {
            await nap(wait);
            continue;
          }

          const hold = leads && !behind ? fullHold : min(fullHold, 0);
          behind = false;
          outcome = await look(hold, min(max(hold, 0) + timeout, end - time));
          if (!outcome) continue;
          if (!outcome.error) local = isOffline();
          behind ||= watching && !!outcome.error; // or the page would hear of a recovery only after a hold
          if (leading && !(outcome.error instanceof PollError)) send?.(outcome);
        }

        const changed = ("value" in outcome || !!outcome.version) && fingerprint(outcome) !== seen;
        const hasValue = changed && "value" in outcome;
        if (changed) {
          seen = fingerprint(outcome);
          version = outcome.version;
        }
        if (hasValue) last = outcome.value;
        const done = !!outcome.done || (hasValue && until?.(last as T));
        const [attempt, ending] = plan.next({
          ...outcome,
          elapsed: now() - start,
          paused,
          changed,
        });
        paused = 0;
        due = now() + attempt.wait;
        earliest = min(due, now() + max(attempt.after, minGap));
        storedGap(name, attempt.gap > plan.interval && !options.ramp ? attempt.gap : 0);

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
      halt();
    }
  }

  const values = run();
  const watcher: Loop<T> = {
    [Symbol.asyncIterator]: () => watcher,
    next: () => values.next(),
    return() {
      halt(); // a generator would put the return behind a next that may be minutes from done
      return values.return();
    },
    refresh() {
      due = 0;
      offline = false;
      behind = true;
      send?.(null);
      adjust();
    },
    askAnew(ifLeading) {
      if (ifLeading && !leading) return;
      behind = true;
      if (holding) looking?.abort();
      adjust();
    },
  };
  return watcher;
}
