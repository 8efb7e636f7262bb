// Which of two states of a document to believe, since they arrive in any order.

import type { Doc } from "../shapes.ts";

/** The feed and the batch each bring their news in order. A list counts as a reply. */
export type Source = "feed" | "batch" | "reply";

/**
 * The later state wins. A move or a step in the queue makes no state later, so between equals the name
 * is taken only from the feed, and the queue's fields only from the batch: each will bring the next change too.
 */
export function merge(old: Doc, news: Doc, source: Source): Doc {
  const order = compare(news, old);
  if (order !== 0) return order > 0 ? news : old;
  // The feed does not tell of an earlier version's move.
  const { path, original_filename } = source === "feed" || news.replaced_at ? news : old;
  const { queue_position, expected_at, waiting_on } = source === "batch" ? news : old;
  return { ...news, path, original_filename, queue_position, expected_at, waiting_on };
}

/** Only work moves `updated_at`. Restoring raises the version, and nothing else undoes a replacement. */
function compare(a: Doc, b: Doc): number {
  return (
    (a.version ?? 0) - (b.version ?? 0) ||
    Number("replaced_at" in a) - Number("replaced_at" in b) ||
    Date.parse(a.updated_at) - Date.parse(b.updated_at)
  );
}
