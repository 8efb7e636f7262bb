import { signal } from "@preact/signals";
import { explain, isAbort, problemOf } from "../api.ts";

/** A passing message at the foot of the page. */
export const notice = signal("");

/** What a screen reader is told of changes that others simply see. */
export const announcement = signal("");

let fading: number | undefined;

export function notify(message: string): void {
  notice.value = message;
  clearTimeout(fading);
  fading = window.setTimeout(() => (notice.value = ""), 8000);
}

/** Lets work run on, and tells the user if it fails, unless it was stopped or needs signing in. */
export function report(work: Promise<unknown>): void {
  work.catch((error: unknown) => {
    if (!isAbort(error) && problemOf(error)?.status !== 401) notify(explain(error));
  });
}
