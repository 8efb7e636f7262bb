// How one file is sent, and what each way of failing means.

import { PollError, Problem, type Query, type Reading, type Source } from "bide";
import type { Chosen } from "./dropped.ts";
import type { Doc } from "./shapes.ts";

/** How often in a row a server that is up may break an upload off before the file is taken for the cause. */
const maxCuts = 3;

/** The browser can no longer read a file that was chosen. Only choosing it again helps. */
export class StaleFile extends Error {}

/** A source whose every attempt sends the file. The same bytes are the same document, so that is safe. */
export function sender(chosen: Chosen, collection: string, onSent: (share: number) => void): Source<Doc> {
  let cuts = 0;
  let mayHaveArrived = false;
  return async (query) => {
    const isRepeat = mayHaveArrived;
    mayHaveArrived = true;
    const reply = await post(formOf(chosen, collection), query, onSent);
    if (reply) {
      const reading = readReply(reply);
      if (reading.refused) mayHaveArrived = isRepeat;
      if (reading.value && isRepeat) reading.value.duplicate = false; // it may be its own twin
      return reading;
    }
    await checkFile(chosen.file);
    cuts = (await isServerUp(query.signal)) ? cuts + 1 : 0;
    if (cuts < maxCuts) throw new TypeError("the upload failed");
    const cause =
      "The server answers, but breaks this upload off. The file may be over its limit, or a proxy's.";
    throw new PollError("permanent", new Error(cause));
  };
}

function formOf({ file, path }: Chosen, collection: string): FormData {
  const form = new FormData();
  form.append("collection_id", collection);
  form.append("path", path);
  form.append("file", file, file.name);
  return form;
}

/** Gives nothing if there was no reply. It uses XMLHttpRequest, since fetch does not tell how much has gone. */
function post(form: FormData, { signal, keepAlive }: Query, onSent: (share: number) => void) {
  return new Promise<XMLHttpRequest | undefined>((resolve) => {
    const xhr = new XMLHttpRequest();
    xhr.open("POST", "documents/");
    xhr.responseType = "json";
    xhr.upload.onprogress = ({ loaded, total }) => {
      keepAlive?.();
      onSent(loaded / total);
    };
    xhr.onload = () => resolve(xhr);
    xhr.onerror = () => resolve(undefined);
    signal.addEventListener("abort", () => xhr.abort());
    onSent(0);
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
  // A 404 with no code is that of a proxy which has no server behind it just now.
  const isOutage = [408, 429, 502, 503, 504].includes(status) || (status === 404 && !error.code);
  return { error: isOutage ? error : new PollError("permanent", error) };
}

/** A browser reports a file that it cannot read as it does a lost connection. */
async function checkFile(file: File) {
  try {
    const reader = file.stream().getReader();
    await reader.read();
    await reader.cancel();
  } catch {
    const cause = "This file has changed or moved since it was chosen. Choose it again.";
    throw new PollError("permanent", new StaleFile(cause));
  }
}

function isServerUp(signal: AbortSignal): Promise<boolean> {
  return fetch("health/live", { signal }).then(
    ({ ok }) => ok,
    () => false,
  );
}
