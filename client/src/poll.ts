import { type Endpoint, endpoint } from "./endpoint.ts";
import { http } from "./http.ts";
import { type Loop, loop, type Watcher } from "./loop.ts";
import type { Options } from "./options.ts";
import type { Source } from "./source.ts";

/** What to poll: a URL that answers JSON, or a source of your own. */
export type Target<T> = string | Endpoint | Source<T>;

/** Names a loop after its URL, unless headers might make the answers differ between tabs. */
export function sharing<T>({ url, headers }: Endpoint, options: Options<T>): Options<T> {
  return { ...options, share: options.share ?? (!headers && url) };
}

export function open<T>(target: Target<T>, options: Options<T>, watching: boolean): Loop<T> {
  if (typeof target === "function") return loop(target, options, watching);
  const place = endpoint(target);
  return loop(http(place, !watching && !options.until), sharing(place, options), watching);
}

/**
 * Polls until the job is done, and returns its final value. A URL is done when `until` says so or,
 * without that, at the first 2xx other than 202. Any other ending is thrown as a `PollError`.
 */
export async function poll<T>(target: Target<T>, options: Options<T> = {}): Promise<T> {
  let last: T | undefined;
  for await (last of open(target, options, false));
  return last as T;
}

/**
 * Yields the first value and each one that differs from the last, until the source is done, `until`
 * says so or the caller leaves the loop. Transient failures are not thrown; `observe` sees them.
 */
export function watch<T>(target: Target<T>, options: Options<T> = {}): Watcher<T> {
  return open(target, options, true);
}
