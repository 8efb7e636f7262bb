// What a loop takes from a browser: when to pause, the other tabs, and storage. Any may be missing.

export const page = globalThis.document as Document | undefined;

export function isHidden(): boolean {
  return !!page?.hidden;
}

export function isOffline(): boolean {
  return !!page && !navigator.onLine;
}

/** Calls back when the tab is hidden or shown, or goes off or on line. */
export function onPageChange(signal: AbortSignal, listener: (event: Event) => void): void {
  for (const type of page ? ["visibilitychange", "offline", "online"] : []) {
    addEventListener(type, listener, { signal, capture: true });
  }
}

/**
 * A poll keeps out of the HTTP cache, which could answer for the server or queue it behind a held one.
 * But Chromium then repeats the CORS preflight for every poll, unless the mode is "force-cache". That is
 * safe in Chromium alone, and only with a tag: it always sends such a request to the server.
 */
export function cacheMode(url: string, tag: string | undefined): RequestCache {
  return tag && page && "userAgentData" in navigator && new URL(url).origin !== origin
    ? "force-cache"
    : "no-store";
}

export function onAbort(signal: AbortSignal | undefined, listener: () => void, until?: AbortSignal): void {
  signal?.addEventListener("abort", listener, { signal: until });
}

/** Joins the tabs that use a name, until the signal. Returns how to send to them, if they can share. */
export function channel<M>(
  name: string | undefined,
  signal: AbortSignal,
  receive: (message: M) => void,
): ((message: M) => void) | undefined {
  // Web Locks exist only on HTTPS and localhost.
  if (!name || !page || !("locks" in navigator)) return;
  const tabs = new BroadcastChannel(name);
  tabs.onmessage = (event: MessageEvent<M>) => receive(event.data);
  onAbort(signal, () => tabs.close());
  return (message) => {
    if (!signal.aborted) tabs.postMessage(message);
  };
}

/** Calls back once this tab leads those that use a name. It leads, or waits to, until the signal. */
export function lead(name: string, signal: AbortSignal, begin: () => void): void {
  navigator.locks
    .request(name, { signal }, async () => {
      if (signal.aborted) return;
      begin();
      await new Promise<void>((release) => onAbort(signal, release));
    })
    .catch(() => {
      // A page that is denied locks, as a sandboxed frame is, has to poll for itself.
      if (!signal.aborted) begin();
    });
}

const storageKey = "bide";
const keptFor = 300_000;

/** Returns the backed-off gap that is stored for a name. Given a gap it stores that; 0 forgets. */
export function storedGap(name: string | undefined, gap?: number): number | undefined {
  if (!name || !page) return;
  try {
    const all = JSON.parse(localStorage.getItem(storageKey) ?? "[]") as [string, number, number][];
    const kept = all.filter(([key, , expiry]) => expiry > Date.now() && (gap === undefined || key !== name));
    if (gap) kept.push([name, gap, Date.now() + keptFor]);
    if (gap || kept.length < all.length) localStorage.setItem(storageKey, JSON.stringify(kept));
    return kept.find(([key]) => key === name)?.[1];
  } catch {
    // Storage may be forbidden or full. The cost is a reload that starts at the usual pace.
  }
}
