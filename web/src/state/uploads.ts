import { type Signal, signal } from "@preact/signals";
import { PollError, watch } from "bide";
import { explain, isAbort } from "../api.ts";
import type { Chosen } from "../dropped.ts";
import type { Doc } from "../shapes.ts";
import { count } from "../text/format.ts";
import { sender, StaleFile } from "../upload.ts";
import { each } from "./connection.ts";
import { isInProgress, remember } from "./documents.ts";
import { showAll } from "./listing.ts";
import { announcement, notify } from "./notices.ts";

/** A file that the server does not have yet. */
export interface Upload extends Chosen {
  /** Equal for a file that is chosen twice and has not changed. */
  key: string;
  collection: string;
  /** The share that has been sent; undefined while it waits for its turn or for the server. */
  sent: Signal<number | undefined>;
  failure: Signal<{ message: string; canRetry: boolean } | undefined>;
  cancel: AbortController;
}

/** A browser gives a server six connections. The feed, the batch and the collections hold three. */
const atOnce = 2;

/** No outage is too long, but an upload that has stood still for two minutes is begun again. */
const policy = {
  interval: 1000,
  maxInterval: 5000,
  slow: 0,
  requestTimeout: 120_000,
  whenHidden: "continue",
} as const;

export const uploads = signal<readonly Upload[]>([]);

/** The documents that the server had already, with the same bytes, when they were sent. */
export const duplicates = signal<readonly Doc[]>([]);

const queue: Upload[] = [];
const documentOf = new Map<string, string>(); // by key
let sending = 0;

export function addFiles(files: Chosen[], collection: string): void {
  const taken = new Set(uploads.value.filter((upload) => !upload.failure.value).map(({ key }) => key));
  const fresh = files
    .map((chosen) => newUpload(chosen, collection))
    .filter(({ key }) => !taken.has(key) && !isInProgress(documentOf.get(key) ?? ""));

  const skipped = files.length - fresh.length;
  if (files.length === 0) notify("There are no files in that.");
  else if (skipped > 0) notify(`Skipped ${count(skipped, "file")} already in progress.`);
  else announcement.value = `Adding ${count(fresh.length, "file")}`;

  if (sending === 0) duplicates.value = [];
  showAll();
  enqueue(fresh, collection);
}

export function retryUpload(upload: Upload): void {
  enqueue([newUpload(upload, upload.collection)], upload.collection);
}

export function dropUpload(upload: Upload): void {
  upload.cancel.abort();
  uploads.value = uploads.value.filter((other) => other !== upload);
}

function newUpload({ file, path }: Chosen, collection: string): Upload {
  const key = JSON.stringify([collection, path, file.size, file.lastModified]);
  return { key, file, path, collection, sent: signal(), failure: signal(), cancel: new AbortController() };
}

/** What still waits at the same paths is dropped, or it might arrive later and pass for the newer version. */
function enqueue(fresh: Upload[], collection: string) {
  const paths = new Set(fresh.map(({ path }) => path));
  for (const old of uploads.value)
    if (old.collection === collection && paths.has(old.path)) old.cancel.abort();
  uploads.value = uploads.value.filter(({ cancel }) => !cancel.signal.aborted).concat(fresh);
  for (const upload of fresh) queue.push(upload);
  sendMore();
}

function sendMore() {
  for (const upload of queue.splice(0, atOnce - sending)) {
    sending++;
    void send(upload).finally(() => {
      sending--;
      sendMore();
    });
  }
}

async function send(upload: Upload) {
  const { sent, failure, cancel } = upload;
  const source = sender(upload, upload.collection, (share) => (sent.value = share));
  try {
    await each(
      (observe) =>
        watch(source, {
          ...policy,
          signal: cancel.signal,
          observe(attempt) {
            observe(attempt);
            if (attempt.error) sent.value = undefined;
          },
        }),
      (doc) => {
        if (doc.duplicate) duplicates.value = [...duplicates.value, doc];
        documentOf.set(upload.key, doc.id);
        remember(doc, "reply");
        dropUpload(upload);
      },
    );
  } catch (error) {
    if (isAbort(error)) return;
    const cause = error instanceof PollError ? error.cause : error;
    failure.value = { message: explain(cause), canRetry: !(cause instanceof StaleFile) };
    announcement.value = `${upload.path}: failed`;
  }
}

addEventListener("beforeunload", (event) => {
  if (uploads.value.length > 0) event.preventDefault(); // what the server does not have would be lost
});
