import type { Locator, Page } from "playwright-core";
import { expect, test } from "vitest";
import { button, choose, inspect, newProfile, open, row, see } from "./browser.ts";
import { startEmbedder } from "./models.ts";
import { prose } from "./samples.ts";
import { startProxy, startService } from "./servers.ts";

/** Opens a page whose clock can be put forward. */
async function openWithClock(url: string) {
  const profile = await newProfile();
  await profile.clock.install();
  return open(url, profile);
}

/** Puts the page's clock forward in steps until something shows. */
async function skipUntil(page: Page, step: number, shown: Locator) {
  await expect
    .poll(async () => {
      await page.clock.fastForward(step);
      return shown.count();
    })
    .toBeGreaterThan(0);
}

test("a restart midway needs nothing of the user", async () => {
  const embedder = await startEmbedder(0);
  const service = await startService(...embedder.flags);
  const page = await open(service.url);
  await choose(page, { "Manual.txt": prose("the manual", 40) });
  await see(row(page, "Manual.txt"), "embedding");

  await service.stop();
  await see(page, "The server cannot be reached");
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

  await page.waitForResponse(/documents\/status/);
  await page.clock.fastForward("05:00");
  await see(manual, "Timed out");
  await inspect(page, "timed-out");
  await button(manual, "Keep waiting").click();
  await see(manual, "number 1 in line");
});

test("when the page backs off it counts down, and tries now if asked", async () => {
  const service = await startService();
  const proxy = await startProxy(service.url);
  const page = await open(proxy.url);
  await expect.poll(() => proxy.held().length).toBe(1);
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
