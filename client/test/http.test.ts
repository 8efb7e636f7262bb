import { follow, poll, Problem, start, watch } from "bide";
import { expect, test, vi } from "vitest";
import { collect, pass, reply, sleep, withFakeClock } from "./clock.ts";
import { redirected, serve } from "./server.ts";

withFakeClock();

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
  const requests = serve(
    reply(200, { items: [], cursor: "b" }),
    reply(200, { items: [3], cursor: "c" }),
    reply(410),
  );
  const seen = collect(follow<number>("http://news.test/feed", { since: "b" }));
  await pass(120_000);
  expect(requests[0]?.url).toBe("http://news.test/feed?after=b");
  expect(seen.values.map(({ items }) => items)).toEqual([[3]]);
});

test("following something that is no feed says so", async () => {
  serve(reply(200, [1, 2]));
  await expect(follow("http://news.test/list").next()).rejects.toThrow("the reply has no items");
});

test("start passes its own headers on to the polls, but not those about its body", async () => {
  const requests = serve(reply(202, "", { Location: "/7" }), reply(200, { n: 7 }));
  const headers = { Authorization: "secret", "Content-Type": "text/plain", "Idempotency-Key": "1" };
  await poll(await start("http://jobs.test/", { headers }));
  expect(requests[1]?.headers).toEqual({ authorization: "secret", prefer: "wait=25" });
});

test("a watcher that has had a value outlives a 404, and warns once", async () => {
  const warn = vi.spyOn(console, "warn").mockImplementation(() => undefined);
  serve(reply(200, 1), reply(404), reply(404), reply(200, 2), reply(200, "<html>"), reply(410));
  const seen = collect(watch("http://news.test/score"));
  await pass(300_000);
  expect(seen).toMatchObject({ values: [1, 2], error: { reason: "permanent", cause: { status: 410 } } });
  expect(warn.mock.calls.map(([, error]) => String(error))).toEqual([
    "Problem: HTTP 404",
    "Error: the reply is not JSON",
  ]);
  warn.mockRestore();
});

test("a watcher of something that never existed says so at once", async () => {
  serve();
  await expect(watch("http://news.test/typo").next()).rejects.toMatchObject({ cause: { status: 404 } });
});

test("a redirect to a sign-in page is named, without its query", async () => {
  serve(redirected("http://id.test/login?token=secret", reply(200, "<html>")));
  await expect(poll("http://jobs.test/7")).rejects.toThrow(/sign-in page http:\/\/id.test\/login$/);
});

test("a 304 counts only from the URL that gave the tag", async () => {
  const from = (path: string, status: number, body?: number) =>
    redirected(`http://news.test/${path}`, reply(status, body, { ETag: '"1"' }));
  const requests = serve(from("a", 200, 1), from("a", 304), from("b", 304), from("b", 200, 2), reply(410));
  const seen = collect(watch("http://news.test/latest"));
  await pass(120_000);
  expect(seen.values).toEqual([1, 2]);
  expect(requests.slice(0, 4).map(({ headers }) => headers["if-none-match"])).toEqual([
    undefined,
    '"1"',
    '"1"',
    undefined,
  ]);
});

test("a 202's tag goes back only to a server that would not give it to the result too", async () => {
  const [express, bide] = ['W/"2-vyGp6PvFo4RvsFtPoIWeCReyIC8"', 'W/"Q1WkaxnTSNwvV8BG-O9j"'];
  const running = (ETag: string, more = {}) => reply(202, {}, { ETag, ...more });
  const requests = serve(running(express), running(bide), running(express, held), reply(200, {}));
  const result = poll("http://jobs.test/jobs/7");
  await pass(60_000);
  await result;
  expect(requests.map(({ headers }) => headers["if-none-match"])).toEqual([
    undefined,
    undefined,
    bide,
    express,
  ]);
});

/** A reply whose body is sent part by part, after the given waits. */
function trickle(...parts: [wait: number, text: string][]) {
  vi.stubGlobal("fetch", (_: string, { signal }: RequestInit) => {
    const body = new ReadableStream<Uint8Array>({
      async start(out) {
        for (const [wait, text] of parts) {
          await sleep(wait, signal);
          out.enqueue(new TextEncoder().encode(text));
        }
        out.close();
      },
    });
    return Promise.resolve(new Response(body));
  });
}

test("a body that is still arriving is not cut, and one that stalls is", async () => {
  const options = { hold: 0, maxErrors: 1 };
  trickle([8000, "[1"], [8000, ",2"], [8000, ",3"], [8000, "]"]);
  const result = poll("http://jobs.test/7", options).catch(String);
  await pass(40_000);
  expect(await result).toEqual([1, 2, 3]);

  trickle([1000, "[1"], [11_000, "]"]);
  const stalled = poll("http://jobs.test/7", options).catch(String);
  await pass(40_000);
  expect(await stalled).toContain("no answer in time");
});

test("a body has a limit in time and in size", async () => {
  trickle(...Array<[number, string]>(100).fill([8000, " "]));
  const endless = poll("http://jobs.test/7", { hold: 0, maxErrors: 1 }).catch(String);
  await pass(620_000);
  expect(await endless).toContain("no answer in time");

  trickle(...Array<[number, string]>(65).fill([0, " ".repeat(1 << 20)]));
  await expect(poll("http://jobs.test/7")).rejects.toThrow("over 64 MiB");
});

test("a hold under a second is still a hold", async () => {
  const requests = serve(reply(200, 1));
  await poll("http://jobs.test/7", { hold: 500 });
  expect(requests[0]?.headers.prefer).toBe("wait=1");
});
