/** The page, unless this is Node or a worker. */
export const page = globalThis.document as Document | undefined;

/** Calls back when the signal aborts, unless `until` has aborted first. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void, until?: AbortSignal): void {
  signal?.addEventListener("abort", listener, { signal: until });
}
