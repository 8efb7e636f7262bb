import { batch, type Policy } from "bide";
import { expect, test, vi } from "vitest";
import { pass, reply, sleep, withFakeClock } from "./clock.ts";

withFakeClock();

/** Serves the progress of jobs, which end at 100, and holds each request for as long as it asks. */
function setup(ids: string[], policy: Policy = {}) {
  const progress = new Map(ids.map((id) => [id, 0]));
  const requests: { ids: string[]; wait: number; tag: string | null }[] = [];
  const server = { progress, requests, status: 200, inFlight: 0, mostInFlight: 0 };
  vi.stubGlobal("fetch", async (url: string, init: RequestInit) => {
    const headers = new Headers(init.headers);
    const query = new URL(url).searchParams;
    const asked = [...(query.get("ids")?.split(",") ?? []), ...query.getAll("id")];
    const wait = Number(headers.get("Prefer")?.slice("wait=".length));
    requests.push({ ids: asked, wait, tag: headers.get("If-None-Match") });
    if (server.status !== 200) return reply(server.status);

    server.mostInFlight = Math.max(server.mostInFlight, ++server.inFlight);
    await sleep(wait * 1000, init.signal).finally(() => server.inFlight--);
    const items = Object.fromEntries([...progress].filter(([id]) => asked.includes(id)));
    const ETag = `"${Object.entries(items).join(";")}"`;
    const body = { items, missing: asked.filter((id) => !progress.has(id)) };
    return reply(ETag === headers.get("If-None-Match") ? 304 : 200, body, {
      ETag,
      "Preference-Applied": `wait=${wait}`,
    });
  });
  const jobs = batch<number>("http://jobs.test/status", {
    until: (job) => job === 100,
    hold: 1000,
    jitter: 0,
    ...policy,
  });
  const follow = (...keys: string[]) => keys.map((id) => jobs.subscribe(id, () => undefined));
  return { server, jobs, follow };
}

test("one request serves all jobs, and one that has ended is dropped from it", async () => {
  const { server, jobs, follow } = setup(["a", "b"]);
  follow("b", "a");
  await pass(500);
  server.progress.set("a", 100).set("b", 40);
  await pass(1000);
  expect([jobs.get("a"), jobs.get("b")]).toEqual([
    { value: 100, done: true },
    { value: 40, done: false },
  ]);
  server.progress.set("b", 100);
  await pass(60_000);
  expect(server.requests).toEqual([
    { ids: ["a", "b"], wait: 0, tag: null },
    { ids: ["a", "b"], wait: 1, tag: '"a,0;b,0"' },
    { ids: ["b"], wait: 1, tag: null },
  ]);
});

test("a job that is added during a hold is polled at once", async () => {
  const { server, jobs, follow } = setup(["a", "b"], { hold: 25_000 });
  follow("a");
  await pass(5000);
  follow("b");
  await pass(0);
  expect(jobs.get("b").value).toBe(0);
  expect(server.mostInFlight).toBe(1);
  jobs.close();
});

test("a job that rejoins gets its state, although the tag of its batch still matches", async () => {
  const { server, jobs, follow } = setup(["a", "b"], { hold: 25_000 });
  const [leave] = follow("a", "b");
  await pass(5000);
  leave?.();
  follow("a");
  await pass(0);
  expect(server.requests.at(-1)).toEqual({ ids: ["a", "b"], wait: 0, tag: '"a,0;b,0"' });
  expect(jobs.get("a").value).toBe(0);
  jobs.close();
});

test("a job that was missing and rejoins is not judged by the old reply when an attempt fails", async () => {
  const { server, jobs, follow } = setup(["a"]);
  follow("a", "late");
  await pass(0);
  server.status = 500;
  server.progress.set("late", 0);
  jobs.refresh("late");
  await pass(500);
  expect(jobs.get("late").error).toBeUndefined();
  jobs.close();
});

test("a trickle of new jobs neither starves the old ones nor floods the server", async () => {
  const ids = Array.from({ length: 100 }, (_, i) => `job${i}`);
  const { server, jobs, follow } = setup(ids);
  for (const [i, id] of ids.entries()) {
    server.progress.set("job0", i);
    follow(id);
    await pass(20);
  }
  expect(jobs.get("job0").value).toBeGreaterThan(90);
  expect(server.requests.length).toBeLessThanOrEqual(21);
  jobs.close();
});

test("past 200 jobs, the oldest are held and the rest are polled in turn", async () => {
  const ids = Array.from({ length: 450 }, (_, i) => String(1000 + i));
  const { server, jobs, follow } = setup(ids);
  follow(...ids);
  await pass(1550);
  jobs.close();
  expect(server.requests.map(({ ids, wait }) => [ids[0], ids.length, wait])).toEqual([
    ["1000", 200, 0],
    ["1200", 200, 0],
    ["1400", 50, 0],
    ["1000", 200, 1],
    ["1200", 200, 0],
    ["1400", 50, 0],
  ]);
  expect(ids.filter((id) => jobs.get(id).value !== 0)).toEqual([]);
});

test("patience runs out for each job by itself", async () => {
  const { server, jobs, follow } = setup(["stuck", "moving"], { patience: 10_000 });
  follow("stuck", "moving");
  for (let i = 1; i <= 15; i++) {
    server.progress.set("moving", i);
    await pass(1000);
  }
  expect(jobs.get("stuck").error?.reason).toBe("still-running");
  expect(jobs.get("moving").error).toBeUndefined();
  jobs.close();
});

test("a missing job ends alone, whatever its id", async () => {
  const { jobs, follow } = setup(["a b&c"]);
  follow("a b&c", "constructor");
  await pass(0);
  expect(jobs.get("a b&c").value).toBe(0);
  expect(jobs.get("constructor")).toMatchObject({ value: undefined, error: { reason: "permanent" } });
  jobs.close();
});

test.for([
  [500, "too-many-errors", 5],
  [401, "permanent", 1],
] as const)(
  "status %i ends every job, and refresh takes one up again",
  async ([status, reason, requests]) => {
    const { server, jobs, follow } = setup(["a", "b"]);
    server.status = status;
    follow("a", "b");
    await pass(600_000);
    expect([jobs.get("a").error?.reason, jobs.get("b").error?.reason]).toEqual([reason, reason]);
    expect(server.requests).toHaveLength(requests);

    server.status = 200;
    server.progress.set("a", 100);
    jobs.refresh("a");
    await pass(0);
    expect(jobs.get("a")).toEqual({ value: 100, done: true });
  },
);

test("an id may hold a comma", async () => {
  const { jobs, follow } = setup(["a", "x,y"]);
  follow("a", "x,y");
  await pass(0);
  expect([jobs.get("a").value, jobs.get("x,y").value]).toEqual([0, 0]);
  jobs.close();
});
