import { page } from "./browser.ts";

/** A URL to poll, with what its requests need. It is plain data, so it can be stored to resume a wait. */
export interface Endpoint {
  url: string;
  /** Sent to the origin of `url`, and to no other that a `Location` names. */
  headers?: Record<string, string>;
  /** As for fetch. Use "include" to send cookies to another origin. */
  credentials?: RequestCredentials;
  /** The URL came from `Operation-Location` or its like, so only the body's state says when the job is done. */
  operation?: boolean;
  /** Where the result of an operation will be. */
  resultUrl?: string;
  /** The job's result, if `start` was given it at once. There is then nothing to poll. */
  result?: unknown;
  /** The time, as from Date.now, before which the server asked not to be polled. */
  notBefore?: number;
}

/** Where a reply says that its job is. */
export type Place = Pick<Endpoint, "url" | "operation" | "resultUrl">;

export const originOf = (url: string): string => new URL(url).origin;

/** A relative URL is taken against the page's. */
export function endpoint(target: string | Endpoint, query?: string): Endpoint {
  const given = typeof target === "string" ? { url: target } : target;
  const url = new URL(given.url, page?.baseURI);
  if (query) url.search += (url.search && "&") + query;
  return { ...given, url: url.href };
}

/** Moves an endpoint. Its headers stay behind if it leaves their origin. */
export function at({ url, headers, credentials }: Endpoint, place: Place): Endpoint {
  return originOf(place.url) === originOf(url) ? { headers, credentials, ...place } : place;
}

/** The place to poll that the reply from a URL names, if it names one. */
export function named({ headers, url }: Response, asked: string): Place | undefined {
  const [operation, azure, location] = ["operation-location", "azure-asyncoperation", "location"].map(
    (name) => {
      const link = headers.get(name);
      return link ? new URL(link, url || asked).href : undefined;
    },
  );
  if (operation) return { url: operation, operation: true };
  if (azure) return { url: azure, operation: true, resultUrl: location };
  return location ? { url: location } : undefined;
}
