import { page } from "./browser.ts";

/** Says when a loop should make no attempts: while its tab is hidden, or the browser is offline. */
export interface Pause {
  isPaused: () => boolean;
  /** Takes note of an answer. */
  answered: () => void;
  /** Takes note of an attempt that got no answer, and says whether being offline explains it. */
  excuses: () => boolean;
  /** Allows an attempt although the browser calls itself offline. */
  retry: () => void;
}

/** Follows the page until the signal, and calls back whenever the pause may have begun or ended. */
export function pauses(runsHidden: boolean, signal: AbortSignal, onChange: () => void): Pause {
  const isOffline = () => !!page && !navigator.onLine;
  let offline = false;
  let local = false; // the source has answered with no network, as one on this machine does

  for (const type of page ? ["visibilitychange", "offline", "online"] : []) {
    const listener = () => {
      if (type !== "visibilitychange") offline = isOffline();
      onChange();
    };
    addEventListener(type, listener, { signal, capture: true });
  }

  return {
    isPaused: () => offline || (!runsHidden && !!page?.hidden),
    answered: () => (local = isOffline()),
    excuses: () => (offline = !local && isOffline()),
    retry: () => (offline = false),
  };
}
