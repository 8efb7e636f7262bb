import { computed, signal } from "@preact/signals";
import { type Attempt, watch, type Watcher } from "bide";
import { problemOf } from "../api.ts";
import { access } from "./access.ts";

// Every loop of the page reports here, so that one banner can say when the page is backing off.

export interface Setback {
  kind: "unreachable" | "busy";
  /** When the next attempt is due. */
  retryAt: number;
}

/** Longer than any interval of the page's: a hint or a back-off is holding it back, and not mere jitter. */
const noticeableWait = 6000;

const setbacks = signal<ReadonlyMap<Monitor, Setback>>(new Map());
const monitors = new Set<Monitor>();

/** The setback that ends first. */
export const setback = computed(() => [...setbacks.value.values()].sort((a, b) => a.retryAt - b.retryAt)[0]);

/** Why the page has stopped following the server, if it has. Only a reload mends that. */
export const breakdown = signal("");

export const offline = signal(false);
addEventListener("offline", () => (offline.value = true));
addEventListener("online", () => (offline.value = false));

/** While this holds, what the page knows of work in progress is only the last that it heard. */
export const isCutOff = computed(
  () => offline.value || [...setbacks.value.values()].some(({ kind }) => kind === "unreachable"),
);

export function tryNow(): void {
  for (const monitor of monitors) monitor.refresh();
}

type Observe = (attempt: Attempt) => void;

/** Stands for one loop. */
export class Monitor {
  readonly refresh: () => void;

  constructor(refresh: () => void) {
    this.refresh = refresh;
    monitors.add(this);
  }

  readonly observe: Observe = ({ error, refused, wait, gap, after }) => {
    if (problemOf(error)?.status === 401) access.value = "signed-out";
    if (!error) offline.value = false; // a server on this machine needs no network
    const isBack = !error && setbacks.peek().get(this)?.kind === "unreachable";
    const heldBack = wait > 0 && (error || Math.min(wait, Math.max(gap, after)) > noticeableWait);
    this.#set(
      heldBack ? { kind: error && !refused ? "unreachable" : "busy", retryAt: Date.now() + wait } : undefined,
    );
    // The other loops need not sit out their back-off to learn what this one has.
    if (isBack) for (const [other, { kind }] of setbacks.peek()) if (kind === "unreachable") other.refresh();
  };

  clear(): void {
    this.#set(undefined);
  }

  #set(latest: Setback | undefined) {
    const all = new Map(setbacks.peek());
    const had = all.delete(this);
    if (latest) all.set(this, latest);
    if (had || latest) setbacks.value = all;
  }
}

/** Runs a loop under a monitor, and handles each of its values. */
export async function each<T>(
  open: (observe: Observe) => Watcher<T>,
  handle: (value: T) => unknown,
): Promise<void> {
  const monitor = new Monitor(() => watcher.refresh());
  const watcher = open(monitor.observe);
  try {
    for await (const value of watcher) await handle(value);
  } finally {
    monitor.clear();
    monitors.delete(monitor);
  }
}

/** Gets something that the page cannot do without, however long the server takes to give it. */
export async function load<T>(path: string): Promise<T> {
  let loaded: T | undefined;
  const once = { interval: 1000, hold: 0, share: false, whenHidden: "continue", until: () => true } as const;
  await each(
    (observe) => watch<T>(path, { ...once, observe }),
    (value) => (loaded = value),
  );
  return loaded as T;
}
