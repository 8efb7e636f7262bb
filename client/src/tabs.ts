import { onAbort, page } from "./browser.ts";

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
    try {
      tabs.postMessage(message);
    } catch {
      // The channel has closed, or the value cannot be copied. Tabs that hear nothing poll for themselves.
    }
  };
}

/**
 * Elects a leader among the tabs that use a name: the one that holds a Web Lock. Returns how to stand
 * and withdraw, and calls back when this tab starts or stops leading.
 */
export function election(name: string, onChange: (leads: boolean) => void): (stands: boolean) => void {
  let candidacy: AbortController | undefined;

  async function stand(signal: AbortSignal) {
    const lead = async () => {
      if (signal.aborted) return;
      onChange(true);
      await new Promise<void>((release) => onAbort(signal, release));
    };
    // A page that is denied locks, as a sandboxed frame is, has to poll for itself.
    await navigator.locks.request(name, { signal }, lead).catch(lead);
  }

  return (stands) => {
    if (stands === !!candidacy) return;
    candidacy?.abort();
    candidacy = stands ? new AbortController() : undefined;
    if (candidacy) void stand(candidacy.signal);
    else onChange(false);
  };
}
