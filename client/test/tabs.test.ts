// Tabs, as loops in one realm with stand-ins for locks and channels, so that replies can be made to cross.

import { type Attempt, type Options, Problem, type Reading, type Source, watch } from "bide";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { collect, pass, reply, sleep, withFakeClock } from "./clock.ts";

const page = vi.hoisted(() => {
  const page = { hidden: false };
  return Object.assign(globalThis, { document: page }).document as typeof page;
});

withFakeClock();

const channels = new Set<Channel>();
const stored = new Map<string, string>();
let locks = 0; // held or waited for
let listeners: AbortSignal[] = [];
let events = new EventTarget();

class Channel {
  onmessage?: (event: { data: unknown }) => void;
  constructor() {
    channels.add(this);
  }
  postMessage(message: unknown) {
    const data = structuredClone(message);
    for (const other of channels) if (other !== this) queueMicrotask(() => other.onmessage?.({ data }));
  }
  close() {
    channels.delete(this);
  }
}

beforeEach(() => {
  let queue = Promise.resolve();
  const request = (_: string, __: unknown, hold: () => Promise<void>) => {
    locks++;
    return (queue = queue.then(hold).finally(() => locks--));
  };
  page.hidden = false;
  events = new EventTarget();
  stored.clear();
  vi.stubGlobal("navigator", { onLine: true, locks: { request } });
  vi.stubGlobal("BroadcastChannel", Channel);
  vi.stubGlobal("localStorage", { getItem: stored.get.bind(stored), setItem: stored.set.bind(stored) });
  vi.stubGlobal(
    "addEventListener",
    (type: string, listener: () => void, { signal }: { signal: AbortSignal }) => {
      listeners.push(signal);
      events.addEventListener(type, listener, { signal });
    },
  );
});

const closers: (() => unknown)[] = [];

afterEach(async () => {
  for (const close of closers.splice(0)) await close();
  await pass(0);
  const left = { locks, channels: channels.size, listeners: listeners.filter((s) => !s.aborted).length };
  listeners = [];
  expect(left, "left behind").toEqual({ locks: 0, channels: 0, listeners: 0 });
});

function openTab<T>(answer: () => Reading<T>, latency = 0, options: Options<T> = {}) {
  const polls: number[] = [];
  const attempts: Attempt[] = [];
  const source: Source<T> = async ({ signal }) => {
    polls.push(performance.now());
    const reading = answer();
    await sleep(latency, signal);
    return reading;
  };
  const observe = (attempt: Attempt) => attempts.push(attempt);
  const watcher = watch(source, { share: "score", interval: 2000, hold: 0, observe, ...options });
  closers.push(watcher.return);
  return { polls, attempts, values: collect(watcher).values, close: watcher.return };
}

test("a slow reply to the leader does not take a newer tab's value back", async () => {
  const clock = () => ({ value: performance.now(), version: String(performance.now()) });
  const leader = openTab(clock, 900);
  await pass(500);
  const follower = openTab(clock);
  await pass(20_000);
  await leader.close();
  await pass(20_000);
  expect(follower.values.length).toBeGreaterThan(10);
  expect(follower.values).toEqual(follower.values.toSorted((a, b) => a - b));
});

test("in an outage one tab polls, and all see the same Problem and the same wait", async () => {
  const down = () => ({ error: new Problem(reply(500), { code: "broken", detail: "The disk is full." }) });
  // The worst draw: the leader has just begun its longest wait when the followers begin their shortest.
  const random = vi.spyOn(Math, "random").mockReturnValue(0.99);
  onTestFinished(() => random.mockRestore());
  const leader = openTab(down);
  await pass(100_000);
  await vi.advanceTimersToNextTimerAsync();
  const joined = performance.now();
  random.mockReturnValue(0);
  const followers = [openTab(down), openTab(down)];
  await pass(600_000);

  for (const { polls, attempts } of followers) {
    expect(polls).toEqual([joined]);
    const { error, wait } = attempts.at(-1) as Attempt;
    expect(error).toBeInstanceOf(Problem);
    expect(error).toMatchObject({ status: 500, code: "broken", message: "The disk is full." });
    expect(wait).toBe(leader.attempts.at(-1)?.wait);
  }
});

test("tabs settle on one poller although the value changes faster than replies arrive", async () => {
  const clock = () => ({ value: performance.now(), version: String(performance.now()), held: true });
  openTab(clock, 300);
  await pass(1000);
  const follower = openTab(clock, 300);
  await pass(10_000);
  expect(follower.polls).toHaveLength(1);
  expect(follower.values.length).toBeGreaterThan(20);
});

test("a value that cannot be copied to another tab upsets neither", async () => {
  let n = 0;
  const answer = () => ({ value: { n: n++, format: () => "" } });
  const tabs = [openTab(answer), openTab(answer)];
  await pass(60_000);
  for (const { values } of tabs) expect(values.length).toBeGreaterThan(2);
});

test("a hidden tab gives up the lock, and polls when it is shown", async () => {
  const tab = openTab(() => ({ value: 1 }));
  const setHidden = (hidden: boolean) => {
    page.hidden = hidden;
    events.dispatchEvent(new Event("visibilitychange"));
  };
  await pass(0);
  setHidden(true);
  await pass(60_000);
  expect(locks).toBe(0);
  setHidden(false);
  await pass(0);
  expect(tab.polls).toEqual([0, 60_000]);
});

test("a token in the URL does not reach storage", async () => {
  openTab(() => ({ error: new Error("down") }), 0, { share: "https://api.test/?token=secret" });
  await pass(0);
  expect(stored.size).toBe(1);
  expect([...stored.values()].join()).not.toContain("secret");
});
