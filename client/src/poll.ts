import { type Endpoint, endpoint } from "./endpoint.ts";
import { permanent } from "./errors.ts";
import { http, type Judge } from "./http.ts";
import { judgeJob } from "./job.ts";
import { type Loop, loop, type Watcher } from "./loop.ts";
import type { Options, Settings } from "./options.ts";
import type { Source } from "./source.ts";

/** What to poll: a URL that answers JSON, or a source of your own. */
export type Target<T> = string | Endpoint | Source<T>;

/** Names a loop after its URL, unless headers might make the answers differ between tabs. */
export function sharing<T>({ url, headers }: Endpoint, options: Options<T>): Options<T> {
  return { ...options, share: options.share ?? (!headers && url) };
}

/** The source for a result that came at once. */
function finished<T>(value: T, { until }: Options<T>): Source<T> {
  return () =>
    Promise.resolve(
      until && !until(value)
        ? { value, error: permanent("the reply has no Location") }
        : { value, done: true },
    );
}

function open<T>(target: Target<T>, options: Settings<T>, watching: boolean, judge?: Judge<T>): Loop<T> {
  if (typeof target === "function") return loop(target, options, watching);
  const place = endpoint(target);
  if ("result" in place) return loop(finished(place.result as T, options), options, watching);
  const read = http(watching, judge);
  return loop((query) => read(place, query), sharing(place, options), watching);
}

/** The loop of a poll. It is apart from that of a watcher, so that a page which only watches ships no job rule. */
export function openPoll<T>(target: Target<T>, options: Settings<T>): Loop<T> {
  return open(target, options, false, options.until ? undefined : judgeJob);
}

/**
 * Polls until the job is done, and returns its final value. A URL is done when `until` says so or,
 * without that, when its reply reports success. Any other ending is thrown as a `PollError`.
 */
export async function poll<T>(target: Target<T>, options: Options<T> = {}): Promise<T> {
  let last: T | undefined;
  for await (last of openPoll(target, options));
  return last as T;
}

/**
 * Yields the first value and each one that differs from the last, until the source is done, `until`
 * says so or the caller leaves the loop. Transient failures are not thrown; `observe` sees them.
 */
export function watch<T>(target: Target<T>, options: Options<T> = {}): Watcher<T> {
  return open(target, options, true);
}
