import type { Reading } from "./source.ts";

/** Identifies a reading, so that a change can be told from a repeat. */
export function fingerprint<T>({ version, value, done }: Reading<T>): string {
  const visited = new Set();
  return JSON.stringify([version ?? value, done], (_, part: unknown) => {
    if (typeof part !== "object" || !part) return typeof part + String(part);
    if (visited.has(part)) return [...visited].indexOf(part); // it may contain itself
    visited.add(part);
    if (part instanceof Map || part instanceof Set) return [...(part as Iterable<unknown>)];
    // What hides its contents, as a Blob does, always counts as changed, so that no change is missed.
    const hidden = !Object.keys(part).length && !Array.isArray(part) && part.constructor !== Object;
    return hidden ? Math.random() : part;
  });
}
