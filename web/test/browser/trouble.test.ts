import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, onTestFinished, test, vi } from "vitest";
import {
  button,
  choose,
  delayReplies,
  inspect,
  link,
  newProfile,
  open,
  openWithClock,
  printPDF,
  row,
  rows,
  see,
  skipUntil,
} from "./browser.ts";
import { startEmbedder } from "./models.ts";
import { lease, prose } from "./samples.ts";
import { startProxy, startService } from "./servers.ts";

test("a restart midway needs nothing of the user", async () => {
  const embedder = await startEmbedder(0);
  const service = await startService(...embedder.flags);
  const page = await open(service.url);
  await choose(page, { "Manual.txt": prose("the manual", 40) });
  await see(row(page, "Manual.txt"), "embedding");

  await service.stop();
  await see(page, "The server cannot be reached");
  await see(row(page, "Manual.txt"), /Waiting for the server|Lost the server/);
  expect(await row(page, "Manual.txt").textContent()).not.toMatch(/left|expected|Processing/);
  embedder.allow();
  await service.start();
  await see(row(page, "Manual.txt"), "Completed");
  await service.upload("Later.txt", prose("later"));
  await see(row(page, "Later.txt"), "Completed");
  await page.getByRole("alert").waitFor({ state: "detached" });
});

test("a row says whether it lost the server or timed out, and can keep waiting", async () => {
  const service = await startService("--workers", "0");
  const page = await openWithClock(service.url);
  await choose(page, { "Manual.txt": prose("the manual") });
  const manual = row(page, "Manual.txt");
  await see(manual, "number 1 in line");

  await service.stop("SIGKILL");
  await skipUntil(page, 5000, manual.getByText("Lost the server"));
  await inspect(page, "lost");
  await service.start();
  await skipUntil(page, 5000, manual.getByText("number 1 in line"));

  // The five minutes count from the last change, so the page must have read that before the jump.
  await page.waitForResponse((reply) => reply.url().includes("documents/status") && reply.status() === 304);
  await page.clock.fastForward("05:00");
  await see(manual, "Timed out");
  await inspect(page, "timed-out");
  await button(manual, "Keep waiting").click();
  await see(manual, "number 1 in line");
});

test("a late reply of the feed does not take a place in line back", async () => {
  const service = await startService("--workers", "0");
  const first = await service.upload("First.txt", prose("first"));
  const profile = await newProfile();
  const feed = await delayReplies(profile, /feed\?after=/);
  const page = await open(service.url, profile);
  await see(row(page, "First.txt"), "number 1 in line");
  await choose(page, { "Second.txt": prose("second") });
  await see(row(page, "Second.txt"), "number 2 in line");
  await expect.poll(() => feed.waiting).toBe(1);
  await service.call("POST", `documents/${first.id}/cancel`);
  await see(row(page, "Second.txt"), "number 1 in line");

  feed.release();
  await service.upload("Third.txt", prose("third"));
  await see(row(page, "Third.txt"), "number 2 in line");
  expect(await row(page, "Second.txt").textContent()).toContain("number 1 in line");
});

test("a late list does not take a move back", async () => {
  const service = await startService();
  const id = await service.add("Old.txt", prose("moving"));
  const profile = await newProfile();
  const list = await delayReplies(profile, /documents\/\?collection_id=/);
  const cursors = new Set<string>();
  profile.on("request", (request) => {
    if (request.url().includes("feed?after=")) cursors.add(request.url());
  });
  const page = await open(service.url, profile);
  await expect.poll(() => list.waiting).toBe(1);
  await service.call("POST", `documents/${id}/move`, JSON.stringify({ path: "New.txt" }));
  await expect.poll(() => cursors.size).toBe(2);

  list.release();
  expect(await rows(page).textContent()).toContain("New.txt");
});

test("when the page backs off it counts down, and tries now if asked", async () => {
  const service = await startService();
  const proxy = await startProxy(service.url);
  const page = await open(proxy.url);
  await expect.poll(() => proxy.held().length).toBe(2);
  proxy.refuse = ({ path }) => (path.includes("/feed") ? 80 : 0);
  await service.upload("First.txt", prose("first"));
  await see(page, "The server is busy");
  const seconds = async () => Number(/(\d+) s/.exec(await page.getByRole("timer").innerText())?.[1]);
  const first = await seconds();
  await expect.poll(seconds).toBeLessThan(first);
  await inspect(page, "backed-off");

  await service.upload("Second.txt", prose("second"));
  expect(proxy.log.filter(({ status }) => status === 503)).toHaveLength(1);
  proxy.refuse = () => 0;
  await button(page, "Try now").click();
  await see(row(page, "Second.txt"), "Completed");
  await page.getByRole("timer").waitFor({ state: "detached" });
});

test("a server that has lost its data is noticed, and the list is loaded anew", async () => {
  const old = await startService();
  await old.upload("Old.txt", prose("old"));
  const page = await open(old.url);
  await see(row(page, "Old.txt"), "Completed");
  await old.stop();
  await (await startService("--addr", new URL(old.url).host)).upload("New.txt", prose("new"));
  await see(row(page, "New.txt"), "Completed");
  expect(await row(page, "Old.txt").count()).toBe(0);
});

test("a list that was on its way when the server lost its data is dropped", async () => {
  const old = await startService();
  await old.upload("Old.txt", prose("old"));
  const profile = await newProfile();
  const lists = await delayReplies(profile, /documents\/\?collection_id=/);
  const page = await open(old.url, profile);
  await expect.poll(() => lists.waiting).toBeGreaterThan(0);
  await old.stop();
  await (await startService("--addr", new URL(old.url).host)).upload("New.txt", prose("new"));
  await expect.poll(() => lists.waiting).toBeGreaterThan(1);

  lists.release();
  await see(row(page, "New.txt"), "Completed");
  expect(await row(page, "Old.txt").count()).toBe(0);
});

test.runIf(process.platform === "linux")(
  "the first PDF of a fresh start says why it stands at 0%",
  async () => {
    // While another holds this lock, the PDF reader waits as if that one were compiling it.
    const cache = mkdtempSync(join(inject("scratch"), "cache-"));
    mkdirSync(join(cache, "bide/pdfium"), { recursive: true });
    const holder = spawn("flock", [join(cache, "bide/pdfium/lock"), "sh", "-c", "echo held; cat"]);
    onTestFinished(() => void holder.stdin.end());
    await once(holder.stdout, "data");
    vi.stubEnv("XDG_CACHE_HOME", cache);
    const service = await startService().finally(() => vi.unstubAllEnvs());

    const page = await open(service.url);
    await choose(page, { "Lease.pdf": await printPDF(lease) });
    await see(row(page, "Lease.pdf"), "waits for the server's PDF reader to load");
    await button(page, "Cancel Lease.pdf").click();
    await see(row(page, "Lease.pdf"), "Canceled");
  },
);

test("the statistics name the documents that have failed or are stuck", async () => {
  const embedder = await startEmbedder();
  embedder.status = 503;
  const service = await startService(...embedder.flags);
  await service.upload("Blank.txt", " ");
  await service.upload("Patient.txt", prose("patient"));
  const page = await open(service.url);
  await see(row(page, "Patient.txt"), "Waiting for another try");
  await link(page, "Statistics").click();
  await see(page, /Failed: .*Blank\.txt/);
  await see(page, /Stuck: .*Patient\.txt/);
  await inspect(page, "stats");
});
