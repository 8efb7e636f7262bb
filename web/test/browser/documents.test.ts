import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect, inject, test } from "vitest";
import { button, choose, inspect, newProfile, open, printPDF, row, rows, see } from "./browser.ts";
import { startEmbedder } from "./models.ts";
import { lease, prose } from "./samples.ts";
import { startProxy, startService } from "./servers.ts";

test("a file is uploaded, shows its progress through a reload, completes and is found", async () => {
  const embedder = await startEmbedder(0);
  const page = await open((await startService(...embedder.flags)).url);
  await see(page, "Drop files or a folder here");
  await inspect(page, "empty");

  await choose(page, { "Pump manual.txt": prose("the manual", 100), "Lease.pdf": await printPDF(lease) });
  const manual = row(page, "Pump manual.txt");
  const progress = async () => Number(await manual.getByRole("progressbar").getAttribute("aria-valuenow"));
  await see(manual, "embedding");
  const before = await progress();
  embedder.allow(3);
  await expect.poll(progress).toBeGreaterThan(before);
  await see(manual, /left|longer than expected/);
  await inspect(page, "busy");

  await page.reload();
  await expect.poll(progress).toBeGreaterThan(before);
  embedder.allow();
  await see(manual, "Completed");
  await see(row(page, "Lease.pdf"), "Completed");
  await expect.poll(() => page.getByRole("status").textContent()).toMatch(/: completed/);

  await page.getByRole("link", { name: "Search" }).click();
  await page.getByLabel("Search this collection").fill("what is the late fee");
  await page.keyboard.press("Enter");
  const best = page.getByRole("list", { name: "Results" }).getByRole("listitem").first();
  await see(best, "page 2");
  expect(await best.locator("mark").allTextContents()).toEqual(["late", "fee"]);
  const target = await best.getByRole("link").evaluate((link: HTMLAnchorElement) => link.href);
  expect(target).toMatch(/#page=2$/);
  expect((await fetch(target)).headers.get("content-type")).toBe("application/pdf");
  await inspect(page, "search");

  await page.getByRole("link", { name: "Statistics" }).click();
  await expect.poll(() => page.locator("dt:text-is('Completed') + dd").textContent()).toBe("2");
  await inspect(page, "stats");
});

test("a failure gives its reason, and can be retried; work can be canceled and deleted", async () => {
  const embedder = await startEmbedder();
  embedder.broken = true;
  const page = await open((await startService(...embedder.flags, "--max-upload", "100kB")).url);
  await choose(page, { "Notes.txt": prose("the notes"), "Blank.txt": " ", "Archive.txt": "a".repeat(3e6) });
  await see(row(page, "Notes.txt"), "Embedding failed");
  await see(row(page, "Blank.txt"), "Failed");
  await see(row(page, "Archive.txt"), "--max-upload");
  await inspect(page, "failed");

  embedder.broken = false;
  embedder.allow(0);
  await button(page, "Retry: Notes.txt").click();
  await button(page, "Cancel Notes.txt").click();
  await see(row(page, "Notes.txt"), "Canceled");
  embedder.allow();
  await button(page, "Retry: Notes.txt").click();
  await see(row(page, "Notes.txt"), "Completed");

  await button(page, "Dismiss Archive.txt").click();
  await button(page, "Delete Blank.txt").click();
  await inspect(page, "delete");
  await button(page.getByRole("dialog"), "Delete").click();
  await expect.poll(() => rows(page).count()).toBe(1);
});

test("a dropped folder is opened to any depth, and is not sent twice while in progress", async () => {
  const folder = mkdtempSync(join(inject("scratch"), "drop-"));
  mkdirSync(join(folder, "deep/er"), { recursive: true });
  for (const path of ["top.txt", "deep/er/低い.txt", ".DS_Store"])
    writeFileSync(join(folder, path), prose(path));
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
  await see(page, "低い.txt");
  await expect.poll(() => rows(page).count()).toBe(2);
  await drop();
  await see(page, "Skipped 2 files already in progress");
  expect(proxy.log.filter(({ method }) => method === "POST")).toHaveLength(2);

  await page.reload();
  await page.locator("input[webkitdirectory]").setInputFiles(folder);
  await see(page, "2 files were already in the collection");
  expect(await rows(page).count()).toBe(2);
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

test("what others add and delete shows by the feed, and what looks like HTML stays text", async () => {
  const service = await startService();
  const page = await open(service.url);
  await see(page, "Drop files or a folder here");
  const name = "<img src=x onerror=alert(1)>.txt";
  const doc = await service.upload(name, "Beware <script>alert(1)</script> and <b>bold</b> markup.");
  await see(row(page, name), "Completed");

  const other = await open(`${service.url}/#view=search&q=markup`, page.context());
  await see(other, name);
  await see(other, "Beware <script>alert(1)</script> and <b>bold</b> markup.");
  for (const tab of [page, other]) expect(await tab.locator("main :is(img, script, b)").count()).toBe(0);

  await fetch(`${service.url}/documents/${doc.id}`, { method: "DELETE" });
  await expect.poll(() => rows(page).count()).toBe(0);
});

test("a collection is made, filled and deleted with the keyboard alone", async () => {
  const page = await open((await startService()).url);
  const activate = async (name: string) => {
    const focused = page.getByRole("button", { name, exact: true }).and(page.locator(":focus"));
    for (let tabs = 0; (await focused.count()) === 0; tabs++) {
      expect(tabs, `presses of Tab to reach "${name}"`).toBeLessThan(30);
      await page.keyboard.press("Tab");
    }
    await page.keyboard.press("Enter");
  };

  await see(page, "Drop files or a folder here");
  await activate("New collection");
  await page.getByRole("dialog").waitFor();
  await page.keyboard.type("Contracts <2026>\n");
  await page.getByRole("heading", { name: "Contracts <2026>" }).waitFor();

  const picking = page.waitForEvent("filechooser");
  await activate("Choose files");
  await (await picking).setFiles({ name: "a.txt", mimeType: "", buffer: Buffer.from(prose("a")) });
  await see(row(page, "a.txt"), "Completed");
  const elsewhere = await open(new URL(page.url()).origin, page.context());
  await see(elsewhere.getByRole("link", { name: "Contracts" }), /^1$/);
  expect(await rows(elsewhere).count()).toBe(0);

  await activate("Delete this collection");
  await activate("Delete");
  await page.getByRole("heading", { name: "default" }).waitFor();
  await expect.poll(() => page.getByRole("link", { name: "Contracts" }).count()).toBe(0);
});

test("the focus stays near a control that goes with what it acted on", async () => {
  const service = await startService("--workers", "0");
  for (const name of ["a.txt", "b.txt", "c.txt"]) await service.upload(name, prose(name));
  const page = await open(service.url);
  const focused = () => page.evaluate(() => document.activeElement?.textContent);
  const remove = async (name: string) => {
    await button(page, `Delete ${name}`).press("Enter");
    await button(page.getByRole("dialog"), "Delete").press("Enter");
  };

  await button(page, "Cancel b.txt").press("Enter");
  await expect.poll(focused).toBe("b.txt");
  await remove("b.txt");
  await expect.poll(focused).toBe("a.txt");
  await remove("a.txt");
  await expect.poll(focused).toBe("c.txt");
  await remove("c.txt");
  await expect.poll(focused).toBe("default");
});

test("a thousand documents are listed, filtered and kept up to date", async () => {
  const service = await startService("--workers", "0", "--rate-limit", "0");
  const names = Array.from({ length: 1000 }, (_, i) => `Report ${1000 + i}.txt`).values();
  const uploader = async () => {
    for (const name of names) await service.upload(name, name);
  };
  await Promise.all([uploader(), uploader(), uploader(), uploader()]);

  const page = await open(service.url);
  await see(page, "All 1,000");
  await inspect(page, "thousand");
  await service.upload("One more.txt", "one more");
  const scrollToEnd = async () => {
    await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
    return rows(page).count();
  };
  await expect.poll(scrollToEnd).toBe(1001);
  await page.locator("input[type=search]").fill("report 199");
  await expect.poll(() => rows(page).count()).toBe(10);
});

test("with a token, the page signs in, opens files and signs out", async () => {
  const service = await startService("--token", "correct-horse-battery");
  await service.upload("Private.txt", prose("private"), { Authorization: "Bearer correct-horse-battery" });
  const profile = await newProfile();
  const page = await open(service.url, profile);
  await page.getByLabel("Access token").fill("wrong");
  await button(page, "Sign in").click();
  await page.getByRole("alert").waitFor();
  await inspect(page, "sign-in");

  await page.getByLabel("Access token").fill("correct-horse-battery");
  await button(page, "Sign in").click();
  const downloading = page.waitForEvent("download");
  await page.getByRole("link", { name: "Private.txt" }).click();
  expect((await downloading).suggestedFilename()).toBe("Private.txt");

  await button(page, "Sign out").click();
  await page.getByLabel("Access token").waitFor();
  expect(await profile.cookies()).toEqual([]);
});

test("with 100 uploads and 8 tabs two requests are held, the site loads, and any tab may close", async () => {
  const embedder = await startEmbedder(0);
  const proxy = await startProxy((await startService(...embedder.flags)).url);
  const profile = await newProfile();
  const leader = await open(proxy.url, profile);
  await expect.poll(() => proxy.held().length).toBe(1);
  const tabs = await Promise.all(Array.from({ length: 7 }, () => open(proxy.url, profile)));
  const inProgress = (tab: Page) => tab.locator(".filters button").nth(1).textContent();

  await choose(
    leader,
    Object.fromEntries(Array.from({ length: 100 }, (_, i) => [`${i}.txt`, `Note number ${i}.`])),
  );
  for (const tab of tabs) await expect.poll(() => inProgress(tab)).toBe("In progress 100");

  const steady = proxy.log.length;
  const late = await open(proxy.url, profile);
  await expect.poll(() => inProgress(late)).toBe("In progress 100");
  await expect.poll(() => proxy.log.slice(steady).filter((e) => e.held && !e.open).length).toBeGreaterThan(2);
  expect(Math.max(...proxy.log.map(({ heldThen }) => heldThen))).toBe(2);

  await leader.close();
  embedder.allow();
  for (const tab of [...tabs, late]) await expect.poll(() => inProgress(tab)).toBe("In progress 0");
});
