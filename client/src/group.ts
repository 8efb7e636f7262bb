import { PollError } from "./errors.ts";
import type { Options, Settings } from "./options.ts";
import { openPoll, type Target, watch } from "./poll.ts";
import { throttle } from "./throttle.ts";

/** How the wait for one key stands. */
export interface Snapshot<T> {
  /** The latest value, once there is one. */
  readonly value?: T;
  /** The value is the last. */
  readonly done?: boolean;
  /** Why the wait ended without a result. */
  readonly error?: PollError;
}

/** Waits for each key once, from when the first listener subscribes to it until the last one leaves. */
export interface Group<T> {
  /** Calls the listener with each new snapshot, until the function that it returns is called. */
  subscribe: (key: string, listener: (now: Snapshot<T>) => void) => () => void;
  /** The latest snapshot, which is the same object until something changes. */
  get: (key: string) => Snapshot<T>;
  /** Polls now, as a watcher's `refresh` does. A wait that has ended is taken up again. */
  refresh: (key: string) => void;
  /** Ends the wait, with the reason "stopped". The key can be subscribed to again at once. */
  stop: (key: string) => void;
  /** Stops every key. */
  close: () => void;
}

export type GroupOptions<T> = Omit<Options<T>, "signal">;

/** Begins the wait for a key. Each change is reported as the members of the snapshot that it sets. */
export type Begin<T> = (key: string, report: (change: Snapshot<T>) => void) => Wait;

interface Wait {
  refresh: () => void;
  return: () => unknown;
}

interface Entry<T> {
  listeners: Set<(now: Snapshot<T>) => void>;
  latest: Snapshot<T>;
  running?: Wait;
}

const nothing = {};

export function makeGroup<T>(begin: Begin<T>): Group<T> {
  const entries = new Map<string, Entry<T>>();

  // Listeners are called later, so one that throws or calls the group upsets nothing.
  function tell({ listeners, latest }: Entry<T>, listener: (now: Snapshot<T>) => void) {
    queueMicrotask(() => {
      if (listeners.has(listener)) listener(latest);
    });
  }

  function end(entry: Entry<T>) {
    entry.running?.return();
    entry.running = undefined;
  }

  function publish(entry: Entry<T>, change: Snapshot<T>) {
    entry.latest = { value: entry.latest.value, ...change };
    if (change.done || change.error) end(entry);
    for (const listener of entry.listeners) tell(entry, listener);
  }

  function resume(key: string, entry: Entry<T>) {
    const wait = (entry.running = begin(key, (change) => {
      if (entry.running === wait) publish(entry, change);
    }));
  }

  function stop(entry: Entry<T> | undefined) {
    if (entry?.running) publish(entry, { error: new PollError("stopped") });
  }

  return {
    subscribe(key, onChange) {
      const known = entries.get(key);
      const entry =
        known && known.latest.error?.reason !== "stopped"
          ? known
          : { listeners: new Set<typeof onChange>(), latest: nothing };
      if (entry !== known) {
        entries.set(key, entry);
        resume(key, entry);
      }
      const listener = (now: Snapshot<T>) => onChange(now); // one function may subscribe twice
      entry.listeners.add(listener);
      if (entry.latest !== nothing) tell(entry, listener);
      return () => {
        entry.listeners.delete(listener);
        if (entry.listeners.size) return;
        end(entry);
        if (entries.get(key) === entry) entries.delete(key);
      };
    },
    get: (key) => entries.get(key)?.latest ?? nothing,
    refresh(key) {
      const entry = entries.get(key);
      if (entry?.running) {
        entry.running.refresh();
      } else if (entry) {
        resume(key, entry);
        publish(entry, nothing);
      }
    },
    stop: (key) => stop(entries.get(key)),
    close: () => entries.forEach(stop),
  };
}

/**
 * Returns a group that runs one loop for each key: a `poll`, or with `watching` a `watch`. The keys
 * share the server's quota: they start gently, and slow down together when one is refused.
 */
export function group<T>(
  target: (key: string) => Target<T>,
  options: GroupOptions<T> & { watching?: boolean } = {},
): Group<T> {
  const { share, observe } = options;
  const shared = throttle();
  return makeGroup((key, report) => {
    const settings: Settings<T> = {
      ...options,
      throttle: shared,
      share: share && `${share} ${key}`,
      observe: observe && ((attempt, last) => observe({ ...attempt, key }, last)),
    };
    const watcher = (options.watching ? watch : openPoll)(target(key), settings);
    void drain(watcher, report);
    return watcher;
  });
}

/** Reports each value of a loop, and then its ending. */
export async function drain<T>(
  values: AsyncIterable<T>,
  report: (change: Snapshot<T>) => void,
): Promise<void> {
  try {
    for await (const value of values) report({ value });
    report({ done: true });
  } catch (error) {
    // What a caller's own `until` or `observe` threw, it would throw again.
    report({ error: error instanceof PollError ? error : new PollError("permanent", error) });
  }
}
