import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import type { Doc, Passage } from "../../src/shapes.ts";
import {
  button,
  choose,
  confirm,
  inspect,
  link,
  newProfile,
  open,
  printPDF,
  row,
  rows,
  see,
} from "./browser.ts";
import { startEmbedder } from "./models.ts";
import { lease, prose } from "./samples.ts";
import { startProxy, startService } from "./servers.ts";

test("a file is uploaded, shows its progress through a reload, completes and is found", async () => {
  const embedder = await startEmbedder(0);
  const page = await open((await startService(...embedder.flags)).url);
  await see(page, "Drop files or a folder here");
  await inspect(page, "empty");
  await link(page, "Ask").click();
  await link(page, "Add documents").click();
  await see(page, "Drop files or a folder here");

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
  await best.getByRole("button").click();
  const target = await link(page, "Open the PDF at page 2").evaluate((a: HTMLAnchorElement) => a.href);
  expect(target).toMatch(/#page=2$/);
  expect((await fetch(target)).headers.get("content-type")).toBe("application/pdf");
  await inspect(page, "search");

  await page.getByRole("link", { name: "Statistics" }).click();
  await expect.poll(() => page.locator("dt:text-is('Completed') + dd").textContent()).toBe("2");
});

test("a failure gives its reason, and can be retried; work can be canceled and deleted", async () => {
  const embedder = await startEmbedder();
  embedder.status = 401;
  const page = await open((await startService(...embedder.flags, "--max-upload", "100kB")).url);
  await choose(page, { "Notes.txt": prose("the notes"), "Blank.txt": " ", "Archive.txt": "a".repeat(3e6) });
  await see(row(page, "Notes.txt"), "Embedding failed");
  await see(row(page, "Blank.txt"), "Failed");
  await see(row(page, "Archive.txt"), "--max-upload");
  await inspect(page, "failed");

  embedder.status = 200;
  embedder.allow(0);
  await button(page, "Retry: Notes.txt").click();
  await button(page, "Cancel Notes.txt").click();
  await see(row(page, "Notes.txt"), "Canceled");
  expect(await page.getByRole("status").textContent()).toBe("Notes.txt: canceled");
  expect(await page.locator(".filters button").allTextContents()).toContain("Canceled 1");
  embedder.allow();
  await button(page, "Retry: Notes.txt").click();
  await see(row(page, "Notes.txt"), "Completed");

  await button(page, "Dismiss Archive.txt").click();
  await button(page, "Delete Blank.txt").click();
  await inspect(page, "delete");
  await confirm(page, "Delete");
  await expect.poll(() => rows(page).count()).toBe(1);
});

test("many files are retried or deleted at once, and a new upload is seen under any filter", async () => {
  const embedder = await startEmbedder();
  embedder.status = 401;
  const service = await startService(...embedder.flags, "--rate-limit", "10");
  const page = await open(service.url);
  const twelve = (content: (i: number) => string) =>
    Object.fromEntries(
      Array.from({ length: 12 }, (_, i) => [`${content(i).trim() ? "Note" : "Blank"} ${i}.txt`, content(i)]),
    );
  await choose(page, { ...twelve((i) => prose(`note ${i}`)), ...twelve((i) => " ".repeat(i + 1)) });
  await button(page, "Failed 24").click();
  embedder.status = 200;
  await button(page, "Retry all").click();
  await button(page, "In progress 0").waitFor();
  await button(page, "Failed 12").waitFor();
  await button(page, "Delete all").click();
  await see(page, "Delete 12 files?");
  await confirm(page, "Delete");
  await button(page, "All 12").waitFor();
  await see(page, "No documents match");

  await choose(page, { "New.txt": prose("new") });
  await see(row(page, "New.txt"), "Completed");

  for (const name of ["New.txt", "Note 1.txt", "Note 11.txt"])
    await page.getByLabel(`Select ${name}`).check();
  await inspect(page, "selected");
  await page.getByLabel("Filter by path").fill("note"); // what a filter hides is not acted on
  await button(page, "Delete 2").click();
  await confirm(page, "Delete");
  await button(page, "All 11").waitFor();
  const left = await service.call<Doc[]>("GET", "documents/");
  expect(
    left
      .map(({ path }) => path)
      .filter((path) => /New|1/.test(path ?? ""))
      .sort(),
  ).toEqual(["New.txt", "Note 10.txt"]);
});

test("a changed file is a new version; the old one can be seen, restored and deleted", async () => {
  const service = await startService();
  const page = await open(service.url);
  const found = async () => {
    const { chunks } = await service.call<{ chunks: Passage[] }>(
      "POST",
      "search/",
      '{"query_text": "hotel"}',
    );
    return chunks.map(({ content }) => content);
  };
  const [old, revised] = ["A hotel may cost 120 euros.", "A hotel may cost 150 euros a night."];
  await choose(page, { "travel.txt": old });
  await see(row(page, "travel.txt"), "Completed");
  await choose(page, { "travel.txt": revised });
  await expect
    .poll(() => rows(page).allInnerTexts())
    .toEqual([expect.stringMatching(/version 2.*Completed/s)]);

  await page.reload();
  await button(page, "Versions of travel.txt").click();
  const versions = page.getByRole("list", { name: "Versions" }).getByRole("listitem");
  const first = await link(page, "Version 1").evaluate((a: HTMLAnchorElement) => a.href);
  expect(await (await fetch(first)).text()).toBe(old);
  await inspect(page, "versions");

  await button(page, "Restore version 1").click();
  await see(versions.first(), "Version 3 In use");
  expect(await found()).toEqual([old]);
  await button(page, "Delete version 2").click();
  await see(page, "The other versions stay");
  await confirm(page, "Delete");
  await expect.poll(() => versions.count()).toBe(1);
  await expect.poll(() => rows(page).allInnerTexts()).toEqual([expect.stringContaining("version 3")]);
  expect(await found()).toEqual([old]);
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

test("with 100 uploads and 8 tabs three requests are held, the site loads, and any tab may close", async () => {
  const embedder = await startEmbedder(0);
  const proxy = await startProxy((await startService(...embedder.flags)).url);
  const profile = await newProfile();
  const leader = await open(proxy.url, profile);
  await expect.poll(() => proxy.held().length).toBe(2);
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
  expect(Math.max(...proxy.log.map(({ heldThen }) => heldThen))).toBe(3);

  await leader.close();
  embedder.allow();
  for (const tab of [...tabs, late]) await expect.poll(() => inProgress(tab)).toBe("In progress 0");
});
