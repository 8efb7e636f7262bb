import { group, Problem, type Snapshot } from "bide";
import { expect, test } from "vitest";
import { pass, reply, seedRandom, withFakeClock } from "./clock.ts";
import { everySecond, recorded } from "./source.ts";

withFakeClock();

function listener() {
  const heard: Snapshot<number>[] = [];
  return Object.assign((now: Snapshot<number>) => heard.push(now), {
    heard,
    values: () => heard.map((s) => s.value),
  });
}

test("subscribers to a key share a loop, which lasts until the last one leaves", async () => {
  const { source, times } = recorded();
  const jobs = group(() => source, everySecond);
  const [early, late] = [listener(), listener()];
  const leaveEarly = jobs.subscribe("a", early);
  await pass(1500);
  const leaveLate = jobs.subscribe("a", late);
  await pass(1000);
  leaveEarly();
  await pass(1000);
  leaveLate();
  await pass(9000);

  expect(early.values()).toEqual([1, 2, 3]);
  expect(late.values()).toEqual([2, 3, 4]);
  expect(times()).toEqual([0, 1000, 2000, 3000]);
  expect(jobs.get("a")).toEqual({});
});

test("a snapshot is the same object until something changes", async () => {
  const jobs = group(() => recorded(0, (n) => ({ value: Math.ceil(n / 2) })).source, everySecond);
  const leave = jobs.subscribe("a", listener());
  await pass(0);
  const first = jobs.get("a");
  await pass(1000);
  expect(jobs.get("a")).toBe(first);
  await pass(1000);
  expect(jobs.get("a")).toEqual({ value: 2 });
  leave();
});

test("a key that is stopped inside an update can be started again at once", async () => {
  const { source } = recorded();
  const jobs = group(() => source, everySecond);
  const [old, fresh] = [listener(), listener()];
  jobs.subscribe("a", (now) => {
    old(now);
    if (now.value !== 2 || now.error) return;
    jobs.stop("a");
    jobs.subscribe("a", fresh);
  });
  await pass(2500);
  jobs.close();
  await pass(9000);

  expect(old.heard).toMatchObject([{ value: 1 }, { value: 2 }, { value: 2, error: { reason: "stopped" } }]);
  expect(fresh.heard).toMatchObject([{ value: 3 }, { value: 4 }, { error: { reason: "stopped" } }]);
});

test("refresh takes up a wait that gave up", async () => {
  const { source } = recorded(0, (n) => ({ value: n, done: n === 3 }));
  const jobs = group(() => source, { ...everySecond, maxAttempts: 2 });
  jobs.subscribe("a", listener());
  await pass(9000);
  expect(jobs.get("a")).toMatchObject({ value: 2, error: { reason: "still-running" } });
  jobs.refresh("a");
  expect(jobs.get("a")).toEqual({ value: 2 });
  await pass(0);
  expect(jobs.get("a")).toEqual({ value: 3, done: true });
});

test("a late subscriber to a finished job gets its result with no new attempt", async () => {
  const { source, queries } = recorded(0, () => ({ value: 7, done: true }));
  const jobs = group(() => source);
  jobs.subscribe("a", listener());
  await pass(0);
  const late = listener();
  jobs.subscribe("a", late);
  await pass(0);
  expect(late.heard).toEqual([{ value: 7, done: true }]);
  expect(queries).toHaveLength(1);
});

test("a mistake in until ends the wait, and is shown", async () => {
  const mistake = new TypeError("no such field");
  const until = () => {
    throw mistake;
  };
  const jobs = group(() => recorded().source, { until });
  jobs.subscribe("a", listener());
  await pass(0);
  expect(jobs.get("a").error).toMatchObject({ reason: "permanent", cause: mistake });
});

test("observe is told the key", async () => {
  const keys: unknown[] = [];
  const jobs = group(() => recorded(0, () => ({ done: true })).source, {
    observe: ({ key }) => keys.push(key),
  });
  jobs.subscribe("a", listener());
  jobs.subscribe("b", listener());
  await pass(0);
  expect(keys).toEqual(["a", "b"]);
});

test("200 jobs of 5 s share a quota of 40 a second that answers a bare 429", async () => {
  seedRandom();
  const used = new Map<number, number>();
  let refused = 0;
  const { source, times } = recorded(0, () => {
    const second = Math.floor(performance.now() / 1000);
    used.set(second, (used.get(second) ?? 0) + 1);
    if (Number(used.get(second)) <= 40) return { value: 0, done: second >= 5 };
    refused++;
    return { error: new Problem(reply(429), "") };
  });
  const jobs = group(() => source, { interval: 1000 });
  const keys = Array.from({ length: 200 }, (_, i) => String(i));
  for (const key of keys) jobs.subscribe(key, listener());
  await pass(16_000);
  expect(keys.filter((key) => !jobs.get(key).done)).toEqual([]);
  expect(refused / times().length).toBeLessThanOrEqual(0.15);
});

test("one key's refusal pauses all, except a key that is refreshed", async () => {
  const refusal = { error: new Error("busy"), refused: true, after: 30_000 };
  const { source, times } = recorded(0, (n) => (n === 3 ? refusal : { value: n }));
  const jobs = group(() => source, everySecond);
  jobs.subscribe("a", listener());
  await pass(500);
  jobs.subscribe("b", listener());
  await pass(9500);
  jobs.refresh("b");
  await pass(21_000);
  jobs.close();
  expect(times()).toEqual([0, 500, 1000, 10_000, 31_000]);
});

test("keys that leave the queue make no attempt, and a deadline ends one that is in it", async () => {
  const { source, times } = recorded(0, () => ({ error: new Error("busy"), refused: true, after: 60_000 }));
  const jobs = group(() => source, { deadline: 5000 });
  jobs.subscribe("a", listener());
  await pass(0);
  const leave = jobs.subscribe("b", listener());
  jobs.subscribe("c", listener());
  await pass(1000);
  leave();
  await pass(4000);
  expect(jobs.get("c").error?.reason).toBe("still-running");
  expect(times()).toEqual([0]);
});
