import { type Attempt, poll, start } from "bide";
import { expect, test } from "vitest";
import { pass, reply, withFakeClock } from "./clock.ts";
import { redirected, serve } from "./server.ts";

withFakeClock();

const url = "http://jobs.test/7";

/** Runs a wait to its end, and gives its value or its error. */
async function ending(wait: Promise<unknown>) {
  const settled = wait.catch((error: unknown) => error);
  await pass(120_000);
  return settled;
}

test("a 200 that says processing is no success, and the field that decided is told", async () => {
  serve(reply(200, { data: { status: "processing" } }), reply(200, { data: { status: "completed" } }));
  const attempts: Attempt[] = [];
  expect(await ending(poll(url, { observe: (a) => attempts.push(a) }))).toEqual({
    data: { status: "completed" },
  });
  expect(attempts.map((a) => a.verdict)).toEqual([
    '.data.status is "processing"',
    '.data.status is "completed"',
  ]);
});

test("a failed job gives its message, the field and its last value", async () => {
  const failed = { status: "failed", error: "No room." };
  serve(reply(200, { status: "queued" }), reply(200, failed));
  expect(await ending(poll(url))).toMatchObject({
    reason: "job-failed",
    message: 'job-failed: No room. (.status is "failed")',
    last: failed,
  });
});

test("a state that cannot be judged is refused, and until decides instead", async () => {
  serve(reply(200, { status: 10 }), reply(200, { status: 10 }));
  expect(await ending(poll(url))).toMatchObject({
    reason: "permanent",
    message: 'permanent: cannot tell whether the job has ended (.status is 10); give "until"',
  });
  expect(await poll<{ status: number }>(url, { until: ({ status }) => status === 10 })).toEqual({
    status: 10,
  });
});

test("a result that its server marks as final is not judged by its payload", async () => {
  serve(reply(200, { status: "failed" }, { "Bide-Result": "final" }));
  expect(await poll(url)).toEqual({ status: "failed" });
});

test("a 202 that says completed ends the wait, unless it sends it on", async () => {
  const done = { status: "completed" };
  const requests = serve(reply(202, done, { Location: "/8" }), reply(202, done));
  expect(await ending(poll(url))).toEqual(done);
  expect(requests).toHaveLength(2);
});

test("an operation's result is fetched from its resourceLocation, however late it is", async () => {
  const succeeded = () =>
    reply(200, { status: "Succeeded", resourceLocation: "http://files.test/r" }, { ETag: '"1"' });
  const requests = serve(
    reply(202, "", { "Operation-Location": "/op" }),
    succeeded(),
    reply(500),
    succeeded(),
    reply(200, { n: 7 }),
  );
  expect(await ending(poll({ url, headers: { Authorization: "secret" } }))).toEqual({ n: 7 });
  expect(requests[3]?.headers).toEqual({ authorization: "secret", prefer: "wait=25" });
  expect(requests[4]).toMatchObject({ url: "http://files.test/r" });
  expect(requests[4]?.headers).toEqual({});
});

test("a started job may be missing at first", async () => {
  serve(reply(202, "", { Location: "/7" }), reply(404), reply(404), reply(200, { n: 7 }));
  expect(await ending(start(url).then(poll))).toEqual({ n: 7 });
});

test("start keeps a result that comes at once", async () => {
  const requests = serve(reply(200, { rows: [1] }));
  const job = await start(url);
  expect(await poll(JSON.parse(JSON.stringify(job)) as typeof job)).toEqual({ rows: [1] });
  await expect(poll(job, { until: () => false })).rejects.toThrow("no Location");
  expect(requests).toHaveLength(1);
});

test.for([
  { id: 7 },
  { job_id: 7, status: "ok" },
  { id: 7, status: "queued" },
  { ExportId: 7 },
  { code: 0, data: { prompt_id: 7 } },
])("start does not take the receipt %j for a result", async (body) => {
  serve(reply(200, body));
  await expect(start(url)).rejects.toMatchObject({
    body,
    message: "the reply has no Location, or CORS hides it",
  });
});

test("start follows a redirect to a running job", async () => {
  serve(redirected("http://jobs.test/8", reply(200, { status: "queued" })));
  expect(await start(url)).toMatchObject({ url: "http://jobs.test/8" });
});
