import { type Attempt, crowd, poll, PollError, watch } from "bide";
import { expect, test, vi } from "vitest";
import { collect, pass, seedRandom, withFakeClock } from "./clock.ts";
import { everySecond, recorded } from "./source.ts";

withFakeClock();

test("nothing happens until a watcher is read", async () => {
  const { source, queries } = recorded();
  watch(source);
  await pass(60_000);
  expect(queries).toEqual([]);
});

test.for([
  ["asleep", 700],
  ["in mid-request", 1600],
] as const)("a watcher that is stopped while %s ends at once", async ([, when]) => {
  const { source, queries } = recorded(500);
  const watcher = watch(source, everySecond);
  const seen = collect(watcher);
  await pass(when);
  await watcher.return();
  await pass(0);
  expect(seen).toEqual({ values: [1], ended: true });
  expect(queries.at(-1)?.signal.aborted).toBe(true);
});

test("leaving the loop inside an update stops it", async () => {
  const { source, queries } = recorded();
  const reading = (async () => {
    for await (const n of watch(source, everySecond)) if (n === 2) break;
  })();
  await pass(60_000);
  await reading;
  expect(queries).toHaveLength(2);
});

test("a signal ends the wait with its reason, even if the source ignores it", async () => {
  const stop = new AbortController();
  const seen = collect(watch(() => new Promise<never>(() => undefined), { signal: stop.signal }));
  stop.abort("enough");
  await pass(0);
  expect(seen.error).toBe("enough");
});

test("a signal that has already aborted allows no attempt", async () => {
  const { source, queries } = recorded();
  await expect(poll(source, { signal: AbortSignal.abort("no") })).rejects.toBe("no");
  expect(queries).toEqual([]);
});

test("refresh polls now, but never beside an attempt in flight", async () => {
  const { source, times } = recorded(7000);
  const watcher = watch(source, { ...everySecond, interval: 2000 });
  collect(watcher);
  await pass(3000);
  watcher.refresh();
  await pass(5000);
  watcher.refresh();
  await pass(0);
  await watcher.return();
  expect(times()).toEqual([0, 8000]);
});

test("until ends the wait, and falsy values are values", async () => {
  const values = [false, null, "", 0];
  const { source } = recorded(0, (n) => ({ value: values[n - 1] }));
  const seen = collect(watch(source, { ...everySecond, until: (value) => value === 0 }));
  await pass(5000);
  expect(seen).toEqual({ values, ended: true });
});

test("a source can be done with no value", async () => {
  await expect(poll(() => Promise.resolve({ done: true }), { maxAttempts: 1 })).resolves.toBeUndefined();
});

test("a source ends the wait by throwing a PollError", async () => {
  const { source } = recorded(0, (n) => {
    if (n === 2) throw new PollError("job-failed", new Error("no room"));
    return { value: n };
  });
  const seen = collect(watch(source, everySecond));
  await pass(5000);
  expect(seen.error).toMatchObject({ reason: "job-failed", last: 1, message: "job-failed: no room" });
});

test("a rejection with no reason is still a failure", async () => {
  const seen = collect(watch(vi.fn().mockRejectedValue(undefined), { ...everySecond, maxErrors: 2 }));
  await pass(5000);
  expect(seen.error).toMatchObject({ reason: "too-many-errors" });
});

test("a deadline cuts an attempt short", async () => {
  const seen = collect(watch(recorded(8000).source, { deadline: 3000 }));
  await pass(3000);
  expect(seen.error).toMatchObject({ reason: "still-running" });
});

test("observe sees every attempt, with the wait that follows it", async () => {
  const error = new Error("busy");
  const readings = [{ value: 1 }, { error, after: 4000, refused: true }, { value: 2, done: true }];
  const attempts: Attempt[] = [];
  const { source } = recorded(10, (n) => readings[n - 1] ?? {});
  const result = poll(source, { ...everySecond, observe: (attempt) => attempts.push(attempt) });
  await pass(10_000);
  expect(await result).toBe(2);
  expect(attempts).toMatchObject([
    { n: 1, changed: true, latency: 10, wait: 1000 },
    { n: 2, changed: false, error, errors: 0, wait: 4000 },
    { n: 3, changed: true, elapsed: 5030, wait: 0 },
  ]);
});

test("a crowd that starts together is spread out from its second attempt", async () => {
  seedRandom();
  const { source, times } = recorded();
  const watchers = Array.from({ length: 1000 }, () => watch(source, crowd));
  watchers.forEach(collect);
  await pass(30_000);
  await Promise.all(watchers.map((watcher) => watcher.return()));

  const perSecond = Array<number>(31).fill(0);
  for (const second of times()
    .slice(1000)
    .map((at) => Math.floor(at / 1000))) {
    perSecond[second] = (perSecond[second] ?? 0) + 1;
  }
  expect(perSecond.findIndex(Boolean)).toBe(5);
  expect(Math.max(...perSecond)).toBeLessThan(200); // twice the mean
});

const cyclic = (n: number) => {
  const value = { n, self: {} };
  return (value.self = value);
};

test.for<[string, (n: number) => unknown]>([
  ["BigInts", (n) => ({ n: BigInt(n) })],
  ["Maps", (n) => new Map([["n", n]])],
  ["Sets", (n) => [new Set([n])]],
  ["Dates", (n) => new Date(n)],
  ["cycles", cyclic],
  ["NaN and null", (n) => [n === 1 ? NaN : null]],
])("a change is told from a repeat among %s", async ([, make]) => {
  const { source } = recorded(0, (n) => ({ value: make(Math.ceil(n / 2)) }));
  const seen = collect(watch(source, { ...everySecond, maxAttempts: 4 }));
  await pass(5000);
  expect(seen.values).toEqual([make(1), make(2)]);
});

test("a value that hides its contents is never taken for a repeat", async () => {
  const { source } = recorded(0, (n) => ({ value: new Blob([String(n)]) }));
  const seen = collect(watch(source, { ...everySecond, maxAttempts: 3 }));
  await pass(5000);
  expect(seen.values).toHaveLength(3);
});

test("a source that does not read the hold gets no time for one", async () => {
  const ending = poll(() => new Promise<never>(() => undefined), { requestTimeout: 3000, maxErrors: 1 });
  const endedAt = ending.catch(() => performance.now());
  await pass(60_000);
  expect(await endedAt).toBe(3000);
});

test("a negative limit is none, and a huge one does not overflow", async () => {
  const { source } = recorded(500, (n) => ({ value: n, done: n === 3 }));
  const result = poll(source, {
    deadline: -1,
    maxAttempts: -1,
    requestTimeout: Infinity,
    hold: Infinity,
  }).catch(String);
  await pass(60_000);
  expect(await result).toBe(3);
});
