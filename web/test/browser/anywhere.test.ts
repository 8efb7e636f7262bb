// In each browser that is installed: the client's main cases against a server that knows nothing of bide,
// and the page's main job.
// Puppeteer drives them, since Playwright cannot drive an ordinary Firefox.

import { existsSync, readFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import type { Attempt } from "bide";
import cors from "cors";
import express from "express";
import { type Browser, type BrowserContext, launch, type LaunchOptions, type Page } from "puppeteer-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startChatModel } from "./models.ts";
import { listen, startService, token } from "./servers.ts";

/** What the page has seen. */
declare const seen: { values: unknown[]; attempts: Attempt[] };

/** Both browsers are told that this is loopback. Being neither HTTPS nor localhost, it has no Web Locks. */
const insecureHost = "intranet.test";

const find = (...names: string[]) =>
  (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((dir) => names.map((name) => join(dir, name)))
    .find(existsSync);

const browsers: LaunchOptions[] = [
  {
    browser: "chrome",
    executablePath: process.env.CHROMIUM ?? find("chromium", "google-chrome"),
    args: ["--no-sandbox", `--host-resolver-rules=MAP ${insecureHost} 127.0.0.1`],
  },
  {
    browser: "firefox",
    executablePath: process.env.FIREFOX ?? find("firefox-esr", "firefox"),
    extraPrefsFirefox: { "network.dns.localDomains": insecureHost },
  },
];

interface Logged {
  path: string;
  status: number;
}

/** An Express app with a page, a score and jobs. CORS is its middleware's default unless `allow` says otherwise. */
async function startExpress(allow?: cors.CorsOptions) {
  const server = { url: "", score: 0, outage: 0, log: [] as Logged[] };
  const app = express().use(cors(allow));
  app.get("/", (_, res) => {
    res.send(
      `<!doctype html><script src="bide.min.js"></script><script>seen = {values: [], attempts: []}</script>`,
    );
  });
  app.get("/bide.min.js", (_, res) => res.type("js").send(readFileSync("client/dist/bide.min.js")));
  app.get("/api/*rest", (req, res, next) => {
    res.on("finish", () => server.log.push({ path: req.path, status: res.statusCode }));
    if (server.outage) res.status(server.outage).json({ code: "outage", message: "Back soon." });
    else next();
  });
  app.get("/api/score", (_, res) => res.json(server.score));
  app.post("/api/jobs", (_, res) => res.status(202).location("/api/private").end());
  app.get("/api/private", (req, res) =>
    res.status(req.get("authorization") ? 200 : 401).json({ status: "done" }),
  );
  app.get("/api/jobs/:ending", (req, res) => {
    res.json({
      status:
        server.log.filter(({ path }) => path === req.path).length < 2 ? "processing" : req.params.ending,
    });
  });
  server.url = await listen(app);
  return server;
}

const valuesOf = (page: Page) => page.evaluate(() => seen.values);

async function watchScore(page: Page, api: string) {
  await page.evaluate((url) => {
    void (async () => {
      const observe = (attempt: Attempt) => seen.attempts.push(attempt);
      for await (const score of bide.watch(url, { interval: 100, maxInterval: 200, observe }))
        seen.values.push(score);
    })();
  }, `${api}/api/score`);
}

describe.for(browsers)("$browser", (options) => {
  const path = options.executablePath;
  let browser: Browser | undefined;
  beforeAll(async () => {
    if (path) browser = await launch({ ...options, timeout: 0 });
  });
  afterAll(() => browser?.close());

  async function newProfile() {
    const profile = await (browser as Browser).createBrowserContext();
    onTestFinished(() => profile.close());
    return profile;
  }

  async function open(url: string, profile?: BrowserContext) {
    const page = await (profile ?? (await newProfile())).newPage();
    await page.goto(url, { timeout: 0 });
    return page;
  }

  describe.skipIf(!path).for([
    { where: "on its own origin", apart: false },
    { where: "on another origin with default CORS", apart: true },
    { where: "on another origin that exposes its tags", apart: true, allow: { exposedHeaders: ["ETag"] } },
    {
      where: "on another origin that forbids Prefer",
      apart: true,
      allow: { allowedHeaders: ["Content-Type"] },
    },
    { where: "from a host with no Web Locks", apart: true, insecure: true },
  ])("Express $where", ({ apart, allow, insecure }) => {
    async function setup() {
      const api = await startExpress(allow);
      const site = apart ? (await startExpress()).url : api.url;
      const page = await open(insecure ? site.replace("127.0.0.1", insecureHost) : site);
      expect(await page.evaluate(() => "locks" in navigator)).toBe(!insecure);
      return { api, page };
    }

    test("a watcher gets 304s and each change, and outlives a deploy's 404", async () => {
      const { api, page } = await setup();
      const answered = (status: number) => expect.poll(() => api.log.at(-1)?.status).toBe(status);
      await watchScore(page, api.url);
      await answered(304);
      api.outage = 404;
      await answered(404);
      Object.assign(api, { outage: 0, score: 1 });
      await expect.poll(() => valuesOf(page)).toEqual([0, 1]);
    });

    test("a poll tells success from failure", async () => {
      const { api, page } = await setup();
      const endings = await page.evaluate(
        (url) =>
          Promise.all(
            ["completed", "failed"].map((word) =>
              bide
                .poll(`${url}/api/jobs/${word}`, { interval: 100 })
                .catch((error: unknown) => String(error)),
            ),
          ),
        api.url,
      );
      expect(endings).toEqual([
        { status: "completed" },
        expect.stringMatching(/job-failed.*\.status is "failed"/),
      ]);
    });
  });

  test.skipIf(!path)("start passes its headers on, where CORS allows no others", async () => {
    const api = await startExpress({ allowedHeaders: ["Authorization"], exposedHeaders: ["Location"] });
    const page = await open((await startExpress()).url);
    const result = await page.evaluate(
      async (url) => bide.poll(await bide.start(url, { headers: { Authorization: "Bearer secret" } })),
      `${api.url}/api/jobs`,
    );
    expect(result).toEqual({ status: "done" });
  });

  test.skipIf(!path)(
    "in an outage one tab polls and all see the Problem, and another takes over",
    async () => {
      const api = await startExpress();
      api.outage = 500;
      const profile = await newProfile();
      const leader = await open(api.url, profile);
      const follower = await open(api.url, profile);
      for (const tab of [leader, follower]) {
        // Of the tabs in a window, only one is really visible.
        await tab.evaluate(() => {
          Object.defineProperty(document, "hidden", { value: false });
        });
        await watchScore(tab, api.url);
        await expect.poll(() => tab.evaluate(() => seen.attempts.length)).toBeGreaterThan(0);
      }
      await expect.poll(() => follower.evaluate(() => seen.attempts.length)).toBeGreaterThan(8);
      const own = await follower.evaluate(() => performance.getEntriesByName(`${origin}/api/score`).length);
      expect(own).toBeLessThanOrEqual(1);
      const problem = await follower.evaluate(() => {
        const error = seen.attempts.at(-1)?.error;
        return error instanceof bide.Problem && [error.status, error.code, error.message];
      });
      expect(problem).toEqual([500, "outage", "Back soon."]);

      await leader.close();
      Object.assign(api, { outage: 0, score: 3 });
      await expect.poll(() => valuesOf(follower)).toEqual([3]);
    },
  );

  test.skipIf(!path)(
    "the page signs in, uploads, answers and cites on a host with no Web Locks",
    async () => {
      const model = await startChatModel();
      const service = await startService(...model.flags, "--token", token);
      const page = await open(service.url.replace("127.0.0.1", insecureHost));
      page.setDefaultTimeout(90_000);
      const see = (text: string) => page.waitForSelector(`::-p-text(${text})`);
      const send = async (field: string, text: string) => {
        await (await page.waitForSelector(field))?.type(text);
        await page.keyboard.press("Enter");
      };
      await Promise.all([page.waitForNavigation(), send("input", token)]);
      await (await page.waitForSelector("input[type=file]"))?.uploadFile(resolve("samples/lighthouse.md"));
      await see("Completed");

      await page.click(".tabs a[href*='view=ask']");
      await send("textarea", "Fog?");
      (await model.nextCall()).finish("Sound the **horn** [1].");
      await see("Retry");
      await page.reload();
      await (await page.waitForSelector(".answer button"))?.click();
      await see("Start the diesel generator");

      const height = () => page.$eval("textarea", (field) => field.clientHeight);
      const oneLine = await height();
      await page.type("textarea", "W".repeat(70));
      await expect.poll(height).toBeGreaterThan(oneLine);
    },
  );
});
