import { computed, signal } from "@preact/signals";
import { batch, type Reason } from "bide";
import { documentURL, remove, request } from "../api.ts";
import { type Doc, hasEnded, outcomeOf, pathOf } from "../shapes.ts";
import { load, Monitor } from "./connection.ts";
import { merge, type Source } from "./merge.ts";
import { announcement } from "./notices.ts";
import { collectionId } from "./route.ts";

// What the page knows of documents. News comes by lists, the feed, the batch and replies, in any order.

const known = new Map<string, Doc>();
const deleted = new Set<string>();
const loaded = new Set<string>(); // collections
const revision = signal(0); // stands for the three above, which are too large to copy at each change

let revising = false;
let generation = 0; // rises whenever all is forgotten

/** One reply can bring hundreds of changes, which are worth one sorting of the list between them. */
function revise() {
  if (revising) return;
  revising = true;
  queueMicrotask(() => {
    revising = false;
    revision.value += 1;
  });
}

/** The documents of the collection on show, newest first, once they have been loaded. */
export const listed = computed(() => {
  if (revision.value === 0 || !loaded.has(collectionId.value)) return undefined;
  const here = [...known.values()].filter((doc) => doc.collection_id === collectionId.value);
  return oldestFirst(here.filter((doc) => !doc.replaced_at)).reverse();
});

/** The documents at another's path, latest first. Earlier versions are among them after `loadVersions`. */
export function versionsOf({ collection_id, path }: Doc): Doc[] {
  if (revision.value === 0) return [];
  return [...known.values()]
    .filter((doc) => doc.collection_id === collection_id && doc.path === path)
    .sort((a, b) => (b.version ?? 0) - (a.version ?? 0));
}

/** The documents whose wait gave up, and why. The server may well be working on them still. */
export const stalled = signal<ReadonlyMap<string, Reason>>(new Map());

const waits = new Map<string, () => void>();
const monitor = new Monitor(() => {
  for (const id of waits.keys()) jobs.refresh(id);
});

// Progress does not end a hold, so the hold is as short as we want the bars to be fresh.
const jobs = batch<Doc>("documents/status", { until: hasEnded, hold: 1000, observe: monitor.observe });

export function isInProgress(id: string): boolean {
  return waits.has(id);
}

/** Takes in a state of a document, unless a later one is known, and waits for it if it has not ended. */
export function remember(news: Doc, source: Source): void {
  const old = known.get(news.id);
  if (deleted.has(news.id)) return;
  const doc = old ? merge(old, news, source) : news;
  if (old?.path && old.path !== doc.path) forgetEarlierVersions(old);
  known.set(doc.id, doc);
  revise();

  if (!hasEnded(doc)) {
    if (!waits.has(doc.id)) waitFor(doc.id);
  } else if (waits.has(doc.id)) {
    stopWaiting(doc.id);
    // With many in progress, a word on each would drown all else.
    if (waits.size < 5) announcement.value = `${pathOf(doc)}: ${outcomeOf(doc) ?? ""}`;
  }
}

/** They move with their document, of which alone the feed tells. */
function forgetEarlierVersions(moved: Doc) {
  for (const { id, replaced_at } of versionsOf(moved)) if (replaced_at) known.delete(id);
}

export function forget(id: string): void {
  deleted.add(id);
  known.delete(id);
  stopWaiting(id);
  revise();
}

/** For when news may have been missed. */
export function forgetAll(): void {
  for (const id of waits.keys()) stopWaiting(id);
  known.clear();
  loaded.clear();
  generation++;
  revise();
}

export async function loadDocuments(collection: string): Promise<void> {
  if (loaded.has(collection)) return;
  const askedIn = generation;
  const list = await load<Doc[]>(`documents/?collection_id=${encodeURIComponent(collection)}`);
  if (askedIn !== generation) return; // it is older than the feed's new cursor
  for (const doc of oldestFirst(list)) remember(doc, "reply"); // the batch favours those that joined it first
  loaded.add(collection);
  revise();
}

export async function loadVersions(id: string): Promise<void> {
  for (const doc of await request<Doc[]>("GET", `${documentURL(id)}/versions`)) remember(doc, "reply");
}

export async function act(id: string, action: "cancel" | "retry" | "restore"): Promise<void> {
  remember(await request<Doc>("POST", `${documentURL(id)}/${action}`), "reply");
}

export async function deleteDocument(id: string): Promise<void> {
  await remove(documentURL(id));
  forget(id);
}

/** Takes up again the waits that gave up, or those that did so for one reason. */
export function keepWaiting(only?: Reason): void {
  for (const [id, reason] of stalled.value) {
    if (reason === (only ?? reason)) jobs.refresh(id);
  }
}

function waitFor(id: string) {
  const unsubscribe = jobs.subscribe(id, ({ value, done, error }) => {
    setStalled(id, error?.reason);
    if (error || !value) return;
    if (done && Date.parse(value.updated_at) < Date.parse(known.get(id)?.updated_at ?? "")) {
      jobs.refresh(id); // that was the end of an earlier attempt
    } else {
      remember(value, "batch");
    }
  });
  waits.set(id, unsubscribe);
}

function stopWaiting(id: string) {
  waits.get(id)?.();
  waits.delete(id);
  setStalled(id, undefined);
}

function setStalled(id: string, reason: Reason | undefined) {
  if (stalled.value.get(id) !== reason) {
    const all = new Map(stalled.value);
    if (reason) all.set(id, reason);
    else all.delete(id);
    stalled.value = all;
  }
  if (stalled.value.size === waits.size) monitor.clear(); // the batch has nothing left to look for
}

function oldestFirst(docs: Doc[]): Doc[] {
  return docs
    .map((doc) => ({ doc, created: Date.parse(doc.created_at) }))
    .sort((a, b) => a.created - b.created)
    .map(({ doc }) => doc);
}
