import { follow, poll, Problem, start, watch } from "bide";
import { expect, test, vi } from "vitest";
import { collect, pass, reply, withFakeClock } from "./clock.ts";

withFakeClock();

function serve(...replies: Response[]) {
  const requests: { url: string; method?: string; at: number; headers: Record<string, string> }[] = [];
  vi.stubGlobal("fetch", (url: string, { method, headers }: RequestInit) => {
    requests.push({ url, method, at: performance.now(), headers: Object.fromEntries(new Headers(headers)) });
    return Promise.resolve(replies.shift() ?? reply(404));
  });
  return requests;
}

const held = { "Preference-Applied": "wait=25" };

test("a started job is polled at its Location, no sooner than its hint", async () => {
  const requests = serve(reply(202, {}, { Location: "/jobs/7", "Retry-After": "3" }), reply(200, { n: 7 }));
  const job = await start(
    { url: "http://jobs.test/jobs", headers: { Authorization: "secret" } },
    { body: "work" },
  );
  const result = poll(JSON.parse(JSON.stringify(job)) as typeof job, { jitter: 0 });
  await pass(3000);
  expect(await result).toEqual({ n: 7 });
  expect(requests).toMatchObject([
    { method: "POST", at: 0, headers: { authorization: "secret", prefer: "wait=0" } },
    { url: "http://jobs.test/jobs/7", at: 3000, headers: { authorization: "secret", prefer: "wait=25" } },
  ]);
});

test("start leaves credentials behind if the job is on another origin", async () => {
  serve(reply(202, "", { Location: "https://jobs.test/7" }));
  const job = await start({
    url: "http://jobs.test/",
    headers: { Authorization: "secret" },
    credentials: "include",
  });
  expect(JSON.stringify(job)).not.toMatch(/secret|include/);
});

test("start says why there is nothing to poll", async () => {
  serve(reply(429, { code: "slow_down", detail: "Wait." }, { "Retry-After": "2" }), reply(200, {}));
  await expect(start("http://jobs.test/")).rejects.toMatchObject({
    status: 429,
    code: "slow_down",
    retryAfter: 2000,
  });
  await expect(start("http://jobs.test/")).rejects.toThrow("no Location");
});

test("a result may be empty", async () => {
  serve(reply(202, { progress: 1 }), reply(204));
  const result = poll("http://jobs.test/");
  await pass(5000);
  expect(await result).toBeUndefined();
});

test.for([
  [202, ""],
  [202, "Accepted"],
  [200, ""],
  [204, ""],
] as const)("a %i with the body %j is no value, for until or for a watcher", async ([status, body]) => {
  serve(reply(status, body), reply(202, { n: 1 }), reply(status, body), reply(200, { n: 2 }));
  const seen = collect(watch<{ n: number }>("http://jobs.test/", { until: ({ n }) => n === 2 }));
  await pass(60_000);
  expect(seen).toEqual({ values: [{ n: 1 }, { n: 2 }], ended: true });
});

test("a 202 with no JSON still moves the poll, and its changes renew patience", async () => {
  const steps = ["", "10%", "20%", "30%"].map((text) => reply(202, text, { Location: "/7" }));
  const requests = serve(...steps, reply(200, { n: 7 }));
  const result = poll("http://jobs.test/", { patience: 3000, jitter: 0 });
  await pass(8000);
  expect(await result).toEqual({ n: 7 });
  expect(requests[1]?.url).toBe("http://jobs.test/7");
});

test.for([
  [{ detail: "The cause.", message: "other" }, "The cause."],
  [{ error: { message: "nested" } }, "nested"],
  [{ error: "plain" }, "plain"],
  [{ detail: [{ loc: "body" }], title: "Bad request" }, "Bad request"],
  [{ detail: "<b>.txt is too large" }, "<b>.txt is too large"],
  ["just text", "just text"],
  ["<html>a proxy's page</html>", "HTTP 400"],
  [null, "HTTP 400"],
] as const)("the message of the error body %j is %j", ([body, message]) => {
  expect(new Problem(reply(400), body).message).toBe(message);
});

test("a feed gives each page once, and goes on at once while there is more", async () => {
  const requests = serve(
    reply(200, { items: [], cursor: "a&1", more: false }, held),
    reply(200, { items: [1, 2], cursor: "b", more: true }),
    reply(500),
    reply(200, { items: [3], cursor: "c", more: false }, held),
    reply(200, { items: [], cursor: "c", more: false }, held),
    reply(410, { code: "cursor_gone" }),
  );
  const seen = collect(follow<number>("http://news.test/feed?topic=x"));
  await pass(120_000);
  expect(seen.values.map(({ items }) => items)).toEqual([[], [1, 2], [3]]);
  expect(requests.map(({ url }) => new URL(url).searchParams.get("after"))).toEqual([
    null,
    "a&1",
    "b",
    "b",
    "c",
    "c",
  ]);
  expect(requests[2]).toMatchObject({ url: "http://news.test/feed?topic=x&after=b", at: 200 });
  expect(seen.error).toMatchObject({ reason: "permanent", cause: { status: 410, code: "cursor_gone" } });
});

test("a feed resumes after a cursor", async () => {
  const requests = serve(reply(200, { items: [], cursor: "b" }), reply(200, { items: [3], cursor: "c" }));
  const seen = collect(follow<number>("http://news.test/feed", { since: "b" }));
  await pass(120_000);
  expect(requests[0]?.url).toBe("http://news.test/feed?after=b");
  expect(seen.values.map(({ items }) => items)).toEqual([[3]]);
});

test("following something that is no feed says so", async () => {
  serve(reply(200, [1, 2]));
  await expect(follow("http://news.test/list").next()).rejects.toThrow("the reply has no items");
});
