// How a poll is put to fetch, so that neither the HTTP cache nor CORS stands in its way.

import { type Endpoint, originOf } from "./endpoint.ts";
import type { Query } from "./source.ts";
import { max, now } from "./timer.ts";

/** Node has none, and no CORS either. */
const ownOrigin = globalThis.origin as string | undefined;

/** A preflight is refused at once. A request that fails later than this was cut off. */
const preflightTime = 3000;

/** How long an origin gets plain requests before it is tried again, in case the failure was chance. */
const plainFor = 60_000;

/** Until when each origin gets plain requests. For one that fails those too, until it answers. */
const plainUntil = new Map<string, number>();

export const isCrossOrigin = (url: string): boolean => !!ownOrigin && originOf(url) !== ownOrigin;

/**
 * A poll keeps out of the HTTP cache, which could store a private reply or queue the poll behind a
 * held one. But that mode sends `Cache-Control: no-cache`, to which Express never answers 304, and
 * to send another value to another origin would need its consent.
 *
 * So a repeated poll of another origin has the cache revalidate, which also uses a tag that CORS hides.
 * Chromium repeats the preflight for every poll unless the mode is "force-cache". That is safe in
 * Chromium alone, and only with a tag: it always sends such a request to the server.
 */
function cacheMode(url: string, repeated: boolean, tag?: string): RequestCache {
  if (!repeated || !isCrossOrigin(url)) return "no-store";
  return tag && "userAgentData" in navigator ? "force-cache" : "no-cache";
}

/**
 * Makes a poll's request, with its tag and hold. A browser does not say when a request failed because
 * CORS forbids those headers, so one that fails at once is made again without them.
 */
export async function request(
  { url, headers, credentials }: Endpoint,
  { version, hold, signal }: Query,
  tag?: string,
): Promise<Response> {
  const send = (extra?: Record<string, string>) =>
    fetch(url, {
      credentials,
      signal,
      headers: { ...headers, ...extra },
      cache: cacheMode(url, !!version, extra && tag),
    });
  const extra: Record<string, string> = {};
  if (tag) extra["If-None-Match"] = tag;
  if (tag && !isCrossOrigin(url)) extra["Cache-Control"] = "max-age=0";
  if (hold >= 0) extra.Prefer = `wait=${hold && max(Math.floor(hold / 1000), 1)}`; // zero would mean no hold

  const server = originOf(url);
  const began = now();
  if (began >= (plainUntil.get(server) ?? 0)) {
    try {
      return await send(extra);
    } catch (error) {
      if (!ownOrigin || signal.aborted || now() - began > preflightTime) throw error;
      plainUntil.set(server, began + plainFor);
    }
  }
  try {
    const response = await send();
    if (plainUntil.get(server) === Infinity) plainUntil.delete(server);
    return response;
  } catch (error) {
    plainUntil.set(server, Infinity);
    throw error;
  }
}
