import { mkdirSync, mkdtempSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Page } from "playwright-core";
import { expect, inject, test } from "vitest";
import type { Doc } from "../../src/shapes.ts";
import {
  button,
  choose,
  inspect,
  open,
  openWithClock,
  row,
  rows,
  screens,
  see,
  skipUntil,
} from "./browser.ts";
import { startEmbedder } from "./models.ts";
import { prose } from "./samples.ts";
import { startProxy, startService } from "./servers.ts";

/** Makes a folder named "team" on the disk. */
function makeFolder(files: Record<string, string>): string {
  const folder = join(mkdtempSync(join(inject("scratch"), "folder-")), "team");
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

function chooseFolder(page: Page, folder: string) {
  return page.locator("input[webkitdirectory]").setInputFiles(folder);
}

test("a dropped folder is opened to any depth, and is not sent twice while in progress", async () => {
  const folder = makeFolder({ "top.txt": "top", "deep/er/低い.txt": "low", ".DS_Store": "litter" });
  const proxy = await startProxy((await startService("--workers", "0")).url);
  const page = await open(proxy.url);
  const devtools = await page.context().newCDPSession(page);
  const drop = async () => {
    for (const type of ["dragEnter", "dragOver", "drop"] as const) {
      const data = { items: [], files: [folder], dragOperationsMask: 1 };
      await devtools.send("Input.dispatchDragEvent", { type, x: 600, y: 600, data });
    }
  };

  await see(page, "Drop files or a folder here");
  await drop();
  await see(page, "number 2 in line");
  await see(page, "team/deep/er/低い.txt");
  await expect.poll(() => rows(page).count()).toBe(2);
  await drop();
  await see(page, "Skipped 2 files already in progress");
  expect(proxy.log.filter(({ method }) => method === "POST")).toHaveLength(2);

  await page.reload(); // a folder that is chosen has the same paths as one that is dropped
  await chooseFolder(page, folder);
  await see(page, "2 files were here already");
  await expect.poll(() => rows(page).count()).toBe(2);
});

test("an upload that a full queue refuses goes through once there is room", async () => {
  const embedder = await startEmbedder(0);
  const service = await startService(...embedder.flags, "--max-queue", "1");
  await service.upload("first.txt", prose("first"));
  const page = await open(service.url);
  await choose(page, { "second.txt": prose("second") });
  await see(page, "The server is busy");
  embedder.allow();
  await see(row(page, "first.txt"), "Completed");
  await see(row(page, "second.txt"), "Completed");
});

test("files with equal names or equal bytes are each shown with their path and date", async () => {
  const files = {
    "2025/plan.txt": "The old plan.",
    "2026/plan.txt": "The plan.",
    "copy of plan.txt": "The plan.",
  };
  const folder = makeFolder(files);
  const service = await startService();
  const page = await open(service.url);
  await page.setViewportSize(screens.phone);
  await chooseFolder(page, folder);
  const date = /\d+ \w+ 20\d\d/;
  for (const path of Object.keys(files)) {
    await see(row(page, `team/${path}`), "Completed");
    await see(row(page, `team/${path}`), date);
  }
  await expect.poll(() => rows(page).count()).toBe(3); // the feed can be ahead of an upload's own reply

  await chooseFolder(page, folder);
  const unchanged = page.getByRole("region", { name: "3 files were here already" });
  for (const path of Object.keys(files))
    await see(unchanged.getByRole("listitem").filter({ hasText: `team/${path}` }), date);
  expect(await rows(page).count()).toBe(3);
  await inspect(page, "duplicates");
});

test("thirty uploads all arrive through an outage of minutes, in which a reload is warned of", async () => {
  const service = await startService();
  const proxy = await startProxy(service.url);
  let posts = 0;
  let outage: Promise<void> | undefined;
  proxy.cut = async ({ method }) => {
    if (method === "POST" && ++posts >= 8) await (outage ??= service.stop("SIGKILL"));
    return false;
  };
  const page = await openWithClock(proxy.url);
  await button(page, "Choose files").focus();
  await page.keyboard.press("Shift"); // a browser warns only those who have touched the page
  await choose(
    page,
    Object.fromEntries(Array.from({ length: 30 }, (_, i) => [`${i}.txt`, prose(`note ${i}`)])),
  );
  await see(row(page, "29.txt"), "Waiting for the server");
  await expect.poll(() => page.clock.fastForward(5000).then(() => posts)).toBeGreaterThan(60); // 5 s apart, in pairs
  await inspect(page, "outage");

  const warning = page.waitForEvent("dialog");
  const reloading = page.evaluate(() => location.reload());
  expect((await warning).type()).toBe("beforeunload");
  await (await warning).dismiss();
  await reloading;

  await service.start();
  await skipUntil(page, 1000, button(page, "In progress 0"));
  const docs = await service.call<Doc[]>("GET", "documents/");
  expect(docs.map(({ status, version }) => [status, version])).toEqual(Array(30).fill(["processed", 1]));
  expect(await rows(page).filter({ hasText: "Completed" }).count()).toBe(30);
  expect(await page.getByText("here already").count()).toBe(0);
});

test("a file that is saved again while it waits says so, and can be chosen again", async () => {
  const file = join(makeFolder({ "draft.txt": "The first draft." }), "draft.txt");
  const service = await startService();
  const page = await open(service.url);
  await see(page, "Drop files or a folder here");
  await service.stop();
  const pick = () => page.locator("input[type=file]").first().setInputFiles(file);
  await pick();
  await see(row(page, "draft.txt"), "Waiting for the server");

  writeFileSync(file, "The second draft, which is longer.");
  utimesSync(file, new Date(), new Date(Date.now() + 60_000));
  await service.start();
  await see(row(page, "draft.txt"), "This file has changed");
  expect(await button(page, "Retry").count()).toBe(0);
  await pick();
  await expect
    .poll(() => rows(page).allInnerTexts())
    .toEqual([expect.stringMatching(/34 bytes.*Completed/s)]);
});

test("an upload that a healthy server keeps breaking off fails, and is not sent for ever", async () => {
  const proxy = await startProxy((await startService()).url);
  proxy.cut = ({ method }) => method === "POST";
  const page = await openWithClock(proxy.url);
  await choose(page, { "Huge.txt": prose("huge") });
  await skipUntil(page, 1000, row(page, "Huge.txt").getByText("breaks this upload off"));
  proxy.cut = () => false;
  await button(page, "Retry: Huge.txt").click();
  await skipUntil(page, 1000, row(page, "Huge.txt").getByText("Completed"));
});
