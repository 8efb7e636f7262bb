// The client in a real browser, loaded by a script tag on a page of another origin than the service's.

import { readFileSync } from "node:fs";
import type { RequestListener } from "node:http";
import type { Attempt, Options } from "bide";
import type { BrowserContext, Page } from "playwright-core";
import { expect, test } from "vitest";
import type { Doc, DocEvent } from "../../src/shapes.ts";
import { newProfile, open, setHidden } from "./browser.ts";
import { startEmbedder } from "./models.ts";
import { prose } from "./samples.ts";
import { listen, startProxy, startService } from "./servers.ts";

/** What the page has seen. */
declare const seen: { values: unknown[]; attempts: Attempt[] };

/** Serves a page with the client, and has the handler answer for "/api". */
function startSite(api?: RequestListener) {
  const script = readFileSync("client/dist/bide.min.js");
  return listen((req, res) => {
    if (req.url === "/api") api?.(req, res);
    else if (req.url === "/bide.min.js") res.end(script);
    else
      res.end(
        `<!doctype html><script src="bide.min.js"></script><script>seen = {values: [], attempts: []}</script>`,
      );
  });
}

async function setup(...flags: string[]) {
  const site = await startSite();
  const service = await startService("--allow-origin", site, ...flags);
  return { site, service, proxy: await startProxy(service.url), profile: await newProfile() };
}

const valuesOf = (page: Page) => page.evaluate(() => seen.values);
const attemptsOf = (page: Page) =>
  page.evaluate(() => seen.attempts.map(({ gap, errors, refused }) => ({ gap, errors, refused })));

/** Watches a URL, and keeps the status of each value. */
async function watch(page: Page, url: string, policy: Options<Doc> = {}) {
  await page.evaluate(
    ([url, policy]) => {
      void (async () => {
        const observe = (attempt: Attempt) => seen.attempts.push(attempt);
        for await (const doc of bide.watch<Doc>(url, { ...policy, observe })) seen.values.push(doc.status);
      })();
    },
    [url, policy] as const,
  );
}

/** Opens a tab that follows the feed, and keeps the name of each document that is added. */
async function openFollower(site: string, profile: BrowserContext, api: string) {
  const page = await open(site, profile);
  await page.evaluate((url) => {
    void (async () => {
      const observe = (attempt: Attempt) => seen.attempts.push(attempt);
      for await (const { items } of bide.follow<DocEvent>(url, { observe })) {
        for (const { event, document } of items)
          if (event === "added") seen.values.push(document.original_filename);
      }
    })();
  }, `${api}/documents/feed`);
  await expect.poll(() => attemptsOf(page)).not.toEqual([]);
  return page;
}

test("another origin obeys a refusal's hint, then gets 304s with no more preflights", async () => {
  const { site, service, proxy, profile } = await setup("--workers", "0");
  const doc = await service.upload("a.txt", prose("a"));
  const polls = () => proxy.log.filter(({ method }) => method === "GET");
  proxy.refuse = (exchange) => (exchange === polls()[0] ? 3 : 0);

  await watch(await open(site, profile), `${proxy.url}/documents/${doc.id}`, { hold: 1000 });
  await expect.poll(() => polls().filter(({ status }) => status === 304).length).toBeGreaterThan(1);
  const [refused, next] = polls();
  expect(refused?.status).toBe(503);
  expect(Number(next?.at) - Number(refused?.at)).toBeGreaterThanOrEqual(3000);
  expect((await attemptsOf(profile.pages()[0] as Page))[0]).toMatchObject({ refused: true, errors: 0 });
  const since304 = proxy.log.slice(proxy.log.findIndex(({ status }) => status === 304));
  expect(since304.filter(({ method }) => method === "OPTIONS")).toEqual([]);
});

test("the browser's cache never answers a poll, even of something that it may keep", async () => {
  const { site, profile } = await setup();
  let n = 0;
  const api = await listen((req, res) => {
    const cors = {
      "access-control-allow-origin": "*",
      "access-control-allow-headers": "*",
      "access-control-expose-headers": "*",
    };
    if (req.method === "GET") n++;
    res.writeHead(200, { ...cors, "cache-control": "max-age=600", etag: `"${n}"` }).end(`{"status":${n}}`);
  });
  const page = await open(site, profile);
  await page.evaluate(async (url) => (await fetch(url)).text(), api);
  await watch(page, api, { interval: 50 });
  await expect.poll(async () => (await valuesOf(page)).slice(0, 4)).toEqual([2, 3, 4, 5]);
});

test("another origin starts a job and polls it to its end", async () => {
  const { site, service, profile } = await setup();
  const page = await open(site, profile);
  const status = await page.evaluate(async (url) => {
    const body = new FormData();
    body.append("file", new Blob(["Some text to find."]), "a.txt");
    return (await bide.poll<Doc>(await bide.start(url, { body }))).status;
  }, `${service.url}/documents/`);
  expect(status).toBe("processed");
});

test.for(["hidden", "offline"] as const)(
  "an hour %s costs no requests, and ends with an attempt at once",
  async (how) => {
    const embedder = await startEmbedder(0);
    const { site, service, proxy, profile } = await setup(...embedder.flags);
    await profile.clock.install();
    const doc = await service.upload("a.txt", prose("a"));
    const page = await open(site, profile);
    const pause = (paused: boolean) =>
      how === "hidden" ? setHidden(page, paused) : profile.setOffline(paused);

    const ending = page.evaluate(
      (url) => bide.poll<Doc>(url, { deadline: 600_000, observe: (attempt) => seen.attempts.push(attempt) }),
      `${proxy.url}/documents/${doc.id}/result`,
    );
    await expect.poll(() => proxy.held().length).toBe(1);
    await pause(true);
    await expect.poll(() => proxy.held().length).toBe(0);
    const before = proxy.log.length;

    embedder.allow();
    await fetch(`${service.url}/documents/${doc.id}`, { headers: { Prefer: "wait=25" } });
    await page.clock.runFor("01:00:00");
    expect(proxy.log).toHaveLength(before);

    await pause(false);
    expect((await ending).status).toBe("processed"); // although its deadline is long past
    expect(proxy.log.slice(before).filter(({ method }) => method === "GET")).toHaveLength(1);
    expect((await attemptsOf(page)).filter(({ errors }) => errors > 0)).toEqual([]);
  },
);

test("a tab that is shown again still waits for the server's hint", async () => {
  const { site, proxy, profile } = await setup();
  await profile.clock.install();
  proxy.refuse = ({ method }) => (method === "GET" ? 600 : 0);
  const page = await open(site, profile);
  await watch(page, `${proxy.url}/documents/`);
  await expect.poll(() => attemptsOf(page)).toHaveLength(1);

  await setHidden(page, true);
  await setHidden(page, false);
  await page.clock.runFor("05:00");
  await page.evaluate((url) => fetch(url), `${proxy.url}/health`); // an attempt would have arrived before this
  expect(proxy.log.filter(({ method, path }) => method === "GET" && path !== "/health")).toHaveLength(1);
  await page.clock.runFor("06:00");
  await expect.poll(async () => (await attemptsOf(page)).length).toBeGreaterThan(1);
});

test("tabs that share a feed each see every item once, through hiding and closing", async () => {
  const { site, service, proxy, profile } = await setup("--workers", "0");
  const [first, second, third] = [
    await openFollower(site, profile, proxy.url),
    await openFollower(site, profile, proxy.url),
    await openFollower(site, profile, proxy.url),
  ];
  const names: string[] = [];
  const add = async (...tabs: Page[]) => {
    await expect.poll(() => proxy.held().length).toBe(1);
    const name = `${names.length}.txt`;
    names.push(name);
    await service.upload(name, name);
    for (const tab of tabs) await expect.poll(() => valuesOf(tab)).toEqual(names);
  };

  const before = proxy.log.length;
  await add(first, second, third);
  expect(proxy.log.slice(before).filter(({ method, held }) => method === "GET" && !held)).toEqual([]);

  await setHidden(first, true);
  await add(second, third);
  await second.close();
  await add(third);
  await setHidden(third, true);
  await expect.poll(() => proxy.held().length).toBe(0);
  names.push("unseen.txt");
  await service.upload("unseen.txt", "unseen");
  await setHidden(first, false);
  await add(first);
  await setHidden(third, false); // it has missed a page, and must catch up by itself
  await add(first, third);
});

test("tabs that wait for different jobs share one batch", async () => {
  const embedder = await startEmbedder(0);
  const { site, service, proxy, profile } = await setup(...embedder.flags);
  const tabs: Page[] = [];
  const ids: string[] = [];
  for (const name of ["a.txt", "b.txt", "c.txt"]) {
    const { id } = await service.upload(name, prose(name));
    const tab = await open(site, profile);
    await tab.evaluate(
      ([url, id]) => {
        const jobs = bide.batch<Doc>(url, { until: ({ status }) => status === "processed" });
        jobs.subscribe(
          id,
          ({ done, error }) => (done || error) && seen.values.push(error?.message ?? "done"),
        );
      },
      [`${proxy.url}/documents/status`, id] as const,
    );
    tabs.push(tab);
    ids.push(id);
  }
  const heldPaths = () => proxy.held().map(({ path }) => path);
  await expect.poll(heldPaths).toEqual([`/documents/status?ids=${ids.toSorted().join()}`]);

  await tabs.shift()?.close();
  embedder.allow();
  for (const tab of tabs) await expect.poll(() => valuesOf(tab)).toEqual(["done"]);
  await expect.poll(heldPaths).toEqual([]);
});

test("a backed-off interval outlives a reload, until it expires", async () => {
  const { site, proxy, profile } = await setup();
  await profile.clock.install();
  proxy.refuse = ({ method }) => (method === "GET" ? 1 : 0);
  const page = await open(site, profile);
  const gapAfterReload = async () => {
    await page.reload();
    await watch(page, `${proxy.url}/documents/`, { interval: 60_000, maxInterval: 600_000 });
    await expect.poll(() => attemptsOf(page)).not.toEqual([]);
    return (await attemptsOf(page))[0]?.gap;
  };

  expect(await gapAfterReload()).toBe(120_000);
  expect(await gapAfterReload()).toBe(240_000);
  await setHidden(page, true);
  await page.clock.fastForward("06:00");
  expect(await gapAfterReload()).toBe(120_000);
});

test("with neither Web Locks nor storage, each tab polls for itself", async () => {
  const { site, service, proxy, profile } = await setup("--workers", "0");
  await profile.addInitScript(`
    delete Navigator.prototype.locks;
    Object.defineProperty(window, "localStorage", { get() { throw new DOMException("denied", "SecurityError") } });
  `);
  const tabs = [await openFollower(site, profile, proxy.url), await openFollower(site, profile, proxy.url)];
  await expect.poll(() => proxy.held().length).toBe(2);
  await service.upload("a.txt", "a");
  for (const tab of tabs) await expect.poll(() => valuesOf(tab)).toEqual(["a.txt"]);
});

test("a late reply to the leading tab does not take another tab's value back", async () => {
  let status = 0;
  const waiting: (() => void)[] = [];
  const site = await startSite((_, res) => {
    const body = `{"status":${++status}}`;
    if (status === 2) waiting.push(() => res.end(body));
    else res.end(body);
  });
  const profile = await newProfile();
  const [leader, follower] = [await open(site, profile), await open(site, profile)];
  const policy = { interval: 100, requestTimeout: 0 };
  await watch(leader, "/api", policy);
  await expect.poll(() => waiting).toHaveLength(1);
  await watch(follower, "/api", policy);
  await expect.poll(() => valuesOf(follower)).toEqual([3]);

  waiting[0]?.();
  await expect.poll(() => valuesOf(leader)).toContain(4);
  await leader.close();
  const handedOver = status;
  await expect.poll(async () => (await valuesOf(follower)).at(-1)).toBeGreaterThan(handedOver + 1);
  const values = (await valuesOf(follower)) as number[];
  expect(values).toEqual(values.toSorted((a, b) => a - b));
});

test("a Map of BigInts is compared by its contents", async () => {
  let requests = 0;
  const page = await open(await startSite((_, res) => res.end(String(Math.ceil(++requests / 2)))));
  const values = await page.evaluate(async () => {
    const source = async () => ({ value: new Map([["n", BigInt(await (await fetch("/api")).text())]]) });
    for await (const map of bide.watch(source, {
      interval: 10,
      maxErrors: 1,
      until: (map) => map.get("n") === 3n,
    }))
      seen.values.push(Number(map.get("n")));
    return seen.values;
  });
  expect(values).toEqual([1, 2, 3]);
});

test("a watcher of something that is not JSON says so on the console", async () => {
  const page = await open(await startSite((_, res) => res.end("<h1>Deploying</h1>")));
  const warning = page.waitForEvent("console", (message) => message.type() === "warning");
  await page.evaluate(() => void bide.watch("/api").next());
  expect((await warning).text()).toContain("the reply is not JSON");
});

test("a server that is slow for as long as a hold, but never says that it holds, is backed off from", async () => {
  const site = await startSite((req, res) => {
    setTimeout(() => res.end("{}"), req.headers.prefer === "wait=0" ? 0 : 1000);
  });
  const page = await open(site);
  await watch(page, "/api", { interval: 50, hold: 1000 });
  await expect.poll(async () => (await attemptsOf(page)).at(-1)?.gap).toBeGreaterThan(100);
});

test("a server that keeps refusing with a short hint is backed off from", async () => {
  const page = await open(await startSite((_, res) => res.writeHead(503, { "retry-after": "1" }).end()));
  await watch(page, "/api");
  await expect.poll(() => page.evaluate(() => seen.attempts[1]?.wait)).toBeGreaterThan(5000);
});
