import { page } from "./browser.ts";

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

export const originOf = (url: string): string => new URL(url).origin;

/** A relative URL is taken against the page's. */
export function endpoint(target: string | Endpoint, query?: string): Endpoint {
  const given = typeof target === "string" ? { url: target } : target;
  const url = new URL(given.url, page?.baseURI);
  if (query) url.search += (url.search && "&") + query;
  return { ...given, url: url.href };
}

/** Moves an endpoint. Its headers stay behind if it leaves their origin. */
export function at(from: Endpoint, url: string, operation: boolean | undefined): Endpoint {
  return originOf(url) === originOf(from.url) ? { ...from, url, operation } : { url, operation };
}

/** The place to poll that a reply names, if it names one. */
export function named(from: Endpoint, { headers, url }: Response): Endpoint | undefined {
  const operation = headers.get("operation-location");
  const location = operation ?? headers.get("location");
  return location ? at(from, new URL(location, url || from.url).href, !!operation) : undefined;
}
