import { type Signal, signal } from "@preact/signals";
import { PollError, Problem, type Reading, watch } from "bide";
import { explain, isAbort } from "../api.ts";
import type { Doc } from "../shapes.ts";
import { count } from "../text/format.ts";
import { each } from "./connection.ts";
import { isInProgress, remember } from "./documents.ts";
import { announcement, notify } from "./notices.ts";

/** A file that the server does not have yet. */
export interface Upload {
  key: string;
  file: File;
  collection: string;
  /** The share that has been sent; undefined while it waits for its turn. */
  sent: Signal<number | undefined>;
  failure: Signal<string>;
  cancel: AbortController;
}

/** A browser gives a server six connections. The feed and the batch hold two, and one stays free. */
const atOnce = 3;

export const uploads = signal<readonly Upload[]>([]);

const queue: Upload[] = [];
const documentOf = new Map<string, string>(); // by key
let sending = 0;
let duplicates = 0; // since the queue was last empty

export function addFiles(files: File[], collection: string): void {
  const taken = new Set(uploads.value.filter((upload) => !upload.failure.value).map(({ key }) => key));
  const fresh = files
    .map((file) => newUpload(file, collection))
    .filter(({ key }) => !taken.has(key) && !isInProgress(documentOf.get(key) ?? ""));

  const skipped = files.length - fresh.length;
  if (files.length === 0) notify("There are no files in that.");
  else if (skipped > 0) notify(`Skipped ${count(skipped, "file")} already in progress.`);
  else announcement.value = `Adding ${count(fresh.length, "file")}`;

  const keys = new Set(fresh.map(({ key }) => key));
  uploads.value = uploads.value.filter(({ key }) => !keys.has(key)).concat(fresh);
  for (const upload of fresh) queue.push(upload);
  sendMore();
}

export function dropUpload(upload: Upload): void {
  upload.cancel.abort();
  uploads.value = uploads.value.filter((other) => other !== upload);
}

function newUpload(file: File, collection: string): Upload {
  const key = JSON.stringify([
    collection,
    file.webkitRelativePath || file.name,
    file.size,
    file.lastModified,
  ]);
  return { key, file, collection, sent: signal(), failure: signal(""), cancel: new AbortController() };
}

function sendMore() {
  for (const upload of queue.splice(0, atOnce - sending)) {
    sending++;
    void send(upload).finally(() => {
      sending--;
      sendMore();
    });
  }
  if (sending === 0 && duplicates > 0) {
    notify(`${count(duplicates, "file")} ${duplicates === 1 ? "was" : "were"} already in the collection.`);
    duplicates = 0;
  }
}

/** The same bytes are the same document, so sending again after a fault or a refusal is safe. */
async function send(upload: Upload) {
  const options = {
    interval: 1000,
    slow: 0,
    requestTimeout: 0,
    maxErrors: 5,
    whenHidden: "continue",
  } as const;
  try {
    await each(
      (observe) =>
        watch(({ signal }) => post(upload, signal), { ...options, observe, signal: upload.cancel.signal }),
      (doc) => {
        if (doc.duplicate) duplicates++;
        documentOf.set(upload.key, doc.id);
        remember(doc);
        dropUpload(upload);
      },
    );
  } catch (error) {
    if (isAbort(error)) return;
    upload.failure.value = explain(error);
    announcement.value = `${upload.file.name}: failed`;
  }
}

/** Sends once, with XMLHttpRequest because fetch does not tell how much has gone. */
function post({ file, collection, sent }: Upload, signal: AbortSignal): Promise<Reading<Doc>> {
  const form = new FormData();
  form.append("collection_id", collection);
  form.append("file", file, file.name);
  sent.value = 0;
  return new Promise((resolve, reject) => {
    const xhr = new XMLHttpRequest();
    xhr.open("POST", "documents/");
    xhr.responseType = "json";
    xhr.upload.onprogress = ({ loaded, total }) => (sent.value = loaded / total);
    xhr.onload = () => resolve(readReply(xhr));
    xhr.onerror = () => reject(new TypeError("the upload failed"));
    signal.addEventListener("abort", () => xhr.abort());
    xhr.send(form);
  });
}

function readReply(xhr: XMLHttpRequest): Reading<Doc> {
  const { status } = xhr;
  const body = xhr.response as (Doc & { document?: Doc }) | null;
  const doc = status < 300 ? body : body?.document; // a file can fail before its upload is answered
  if (doc) return { value: doc, done: true };

  const headers = new Headers({ "Retry-After": xhr.getResponseHeader("Retry-After") ?? "" });
  const error = new Problem({ status, headers }, body);
  if (error.retryAfter > 0) return { error, after: error.retryAfter, refused: true };
  return { error: [502, 503, 504].includes(status) ? error : new PollError("permanent", error) };
}

addEventListener("beforeunload", (event) => {
  if (sending > 0) event.preventDefault(); // what has not been sent would be lost
});
