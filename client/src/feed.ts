import { type Endpoint, endpoint } from "./endpoint.ts";
import { lists } from "./http.ts";
import { loop, type Watcher } from "./loop.ts";
import type { Options } from "./options.ts";
import { sharing } from "./poll.ts";
import type { Source } from "./source.ts";

/** The part of a feed that follows some cursor. */
export interface Page<T> {
  /** Oldest first. */
  items: T[];
  /** The place after the items. */
  cursor: string;
  /** Items follow that did not fit. */
  more: boolean;
}

/**
 * Yields the pages of a feed: every item once and in order, however slow the caller is.
 *
 * The first page has no items. It marks the present, so load the list after it has come, and nothing
 * can fall between. To resume instead, give the last page's cursor as `since`. A cursor that the
 * server no longer knows is a permanent error whose cause has status 410: start again without one.
 */
export function follow<T>(
  target: string | Endpoint,
  { since, ...options }: Options<Page<T>> & { since?: string } = {},
): Watcher<Page<T>> {
  const read = lists<Page<T>>(true);
  const source: Source<Page<T>> = async (query) => {
    const place = endpoint(target, query.version && `after=${encodeURIComponent(query.version)}`);
    const reading = await read(place, { ...query, version: undefined });
    return {
      ...reading,
      version: reading.value?.cursor,
      held: reading.held || reading.value?.more,
      partial: true,
    };
  };
  return loop(source, sharing(endpoint(target, "feed"), options), true, since);
}
