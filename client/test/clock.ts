import { afterEach, beforeEach, expect, onTestFinished, vi } from "vitest";

/** Runs the file's tests on a fake clock, and fails any that leaves a timer behind. */
export function withFakeClock(): void {
  beforeEach(() => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date", "performance"] });
  });
  afterEach(async () => {
    await pass(0);
    expect(vi.getTimerCount(), "timers left behind").toBe(0);
    vi.useRealTimers();
  });
}

/** Makes jitter repeatable, for the rest of the test. */
export function seedRandom(): void {
  let seed = 1;
  const random = vi
    .spyOn(Math, "random")
    .mockImplementation(() => (seed = (seed * 48271) % 2147483647) / 2147483647);
  onTestFinished(() => random.mockRestore());
}

export async function pass(ms: number): Promise<void> {
  await vi.advanceTimersByTimeAsync(ms);
}

export function sleep(ms: number, signal?: AbortSignal | null): Promise<void> {
  return new Promise((resolve, reject) => {
    if (ms === 0) {
      resolve();
      return;
    }
    const timer = setTimeout(() => {
      signal?.removeEventListener("abort", cut);
      resolve();
    }, ms);
    const cut = () => {
      clearTimeout(timer);
      reject(new Error("aborted"));
    };
    signal?.addEventListener("abort", cut);
  });
}

/** Reads a watcher in the background. */
export function collect<T>(watcher: AsyncIterable<T>) {
  const seen: { values: T[]; ended: boolean; error?: unknown } = { values: [], ended: false };
  void (async () => {
    try {
      for await (const value of watcher) seen.values.push(value);
    } catch (error) {
      seen.error = error;
    }
    seen.ended = true;
  })();
  return seen;
}

/** A reply whose body needs no real time to read, which a Response's does. */
export function reply(status: number, body: unknown = "", headers: Record<string, string> = {}): Response {
  const text = typeof body === "string" ? body : JSON.stringify(body);
  return Object.assign(new Response(null, { status, headers }), { text: () => Promise.resolve(text) });
}
