import { cacheMode, page } from "./browser.ts";
import { PollError } from "./errors.ts";
import { readHint } from "./hint.ts";
import { Problem } from "./problem.ts";
import type { Query, Reading, Source } from "./source.ts";

/** A URL to poll, with what its requests need. It is plain data, so it can be stored to resume a wait. */
export interface Endpoint {
  url: string;
  /** Sent to the origin of `url`, and to no other that a `Location` names. */
  headers?: Record<string, string>;
  /** As for fetch. Use "include" to send cookies to another origin. */
  credentials?: RequestCredentials;
  /** The URL came from `Operation-Location`, so the body's `status` says when the job is done. */
  operation?: boolean;
  /** The time, as from Date.now, before which the server asked not to be polled. */
  notBefore?: number;
}

type Init = Omit<RequestInit, "headers"> & { headers?: Record<string, string> };

/** A relative URL is taken against the page's. */
export function endpoint(target: string | Endpoint, query?: string): Endpoint {
  const given = typeof target === "string" ? { url: target } : target;
  const url = new URL(given.url, page?.baseURI);
  if (query) url.search += (url.search && "&") + query;
  return { ...given, url: url.href };
}

/** Moves an endpoint. Its headers stay behind if it leaves their origin. */
function at(from: Endpoint, url: string, operation: boolean | undefined): Endpoint {
  return new URL(url).origin === new URL(from.url).origin ? { ...from, url, operation } : { url, operation };
}

/** The place to poll that a reply names, if it names one. */
function named(from: Endpoint, { headers, url }: Response): Endpoint | undefined {
  const operation = headers.get("operation-location");
  const location = operation ?? headers.get("location");
  return location ? at(from, new URL(location, url || from.url).href, !!operation) : undefined;
}

/** Makes one request. A body that is not JSON is given as its text. */
async function send(
  { url, headers, credentials }: Endpoint,
  init: Init,
): Promise<[response: Response, body: unknown, text: string]> {
  const response = await fetch(url, { credentials, ...init, headers: { ...headers, ...init.headers } });
  const text = await response.text();
  try {
    return [response, JSON.parse(text), text];
  } catch {
    return [response, text, text];
  }
}

function failure(response: Response, body: unknown): Reading<never> {
  const problem = new Problem(response, body);
  const { status, retryAfter: after } = problem;
  // By a 403 with Retry-After, some servers mean 429.
  const refused =
    after > 0 && (status === 403 ? response.headers.has("retry-after") : [429, 503].includes(status));
  const transient = refused || status >= 500 || [408, 425, 429].includes(status);
  return {
    after,
    refused,
    error: transient ? problem : new PollError(status === 422 ? "job-failed" : "permanent", problem),
  };
}

/** A source for a JSON resource. If `isResult`, it is done at the first 2xx other than 202. */
export function http<T>(first: Endpoint, isResult?: boolean): Source<T> {
  return async ({ version, hold, signal }) => {
    const early = (first.notBefore ?? 0) - Date.now();
    if (early > 0) return { after: early };

    // The version carries all that the next attempt must know, so the source holds no state.
    const [oldTag, url = first.url, operation = first.operation] = JSON.parse(version ?? "[]") as [
      string?,
      string?,
      boolean?,
    ];
    let target = at(first, url, operation);
    const headers: Init["headers"] = {};
    if (oldTag) headers["If-None-Match"] = oldTag;
    if (hold >= 0) headers.Prefer = `wait=${Math.floor(hold / 1000)}`;
    const [response, body, text] = await send(target, { headers, signal, cache: cacheMode(url, oldTag) });
    const after = readHint(response.headers);
    const held = hold >= 0 && /wait/i.test(response.headers.get("preference-applied") ?? "");
    if (response.status === 304) return { after, held };
    if (!response.ok) return failure(response, body);

    const running = response.status === 202;
    const isText = body === text;
    if (isText && text && !running) return { after, error: new Error("the reply is not JSON") };
    target = (running && named(target, response)) || target;
    const tag = target.url === url && response.headers.get("etag");

    const word = (body as { status?: string } | null)?.status ?? "";
    if (isResult && target.operation && /^(failed|cancell?ed)$/i.test(word)) {
      throw new PollError("job-failed", new Problem(response, body));
    }
    const done = isResult && (target.operation ? /^(succeeded|completed)$/i.test(word) : !running);
    return {
      after,
      held,
      done,
      version: JSON.stringify([tag, target.url, !!target.operation, tag || text]),
      // A reply with no JSON has no value, except that an empty result replaces what came before it.
      ...(isText ? done && { value: undefined as T } : { value: body as T }),
    };
  };
}

/** Makes one attempt on a feed or a batch, whose replies both have items. */
export async function readList<T extends { items: unknown }>(
  place: Endpoint,
  query: Query,
): Promise<Reading<T>> {
  const reading = await http<T | undefined>(place)(query);
  if (reading.version && !reading.value?.items)
    throw new PollError("permanent", new Error("the reply has no items"));
  return reading as Reading<T>;
}

/**
 * Sends a request that starts a job, once, and returns where to `poll` it. The method is POST unless
 * `init` says otherwise. An error reply is thrown as a `Problem`.
 */
export async function start(
  target: string | Endpoint,
  init?: Omit<RequestInit, "headers"> & { headers?: Record<string, string> },
): Promise<Endpoint> {
  const from = endpoint(target);
  // The polls will ask to be held, so they need no hint from the job's estimated end.
  const [response, body] = await send(from, {
    method: "POST",
    ...init,
    headers: { Prefer: "wait=0", ...init?.headers },
  });
  if (!response.ok) throw new Problem(response, body);
  const job = named(from, response);
  if (!job) throw new Error("the reply has no Location");
  return { ...job, notBefore: Date.now() + readHint(response.headers) };
}
