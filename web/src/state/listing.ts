// Which rows the list of documents shows, and which of them are selected.

import { signal } from "@preact/signals";
import { collectionId } from "./route.ts";

export const filters = ["All", "In progress", "Failed", "Canceled"] as const;
export type Filter = (typeof filters)[number];

export const filter = signal<Filter>("All");
export const pathFilter = signal("");

/** Ids of documents, and keys of uploads. */
export const selected = signal<ReadonlySet<string>>(new Set());

export function select(keys: string[], wanted: boolean): void {
  const all = new Set(selected.value);
  for (const key of keys) {
    if (wanted) all.add(key);
    else all.delete(key);
  }
  selected.value = all;
}

export function showAll(): void {
  filter.value = "All";
  pathFilter.value = "";
  selected.value = new Set();
}

collectionId.subscribe(showAll);
