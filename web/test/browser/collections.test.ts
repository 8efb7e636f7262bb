import { expect, test } from "vitest";
import { button, confirm, inspect, isInSight, link, open, row, rows, screens, see } from "./browser.ts";
import { prose } from "./samples.ts";
import { startService } from "./servers.ts";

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

test("a second window follows as collections are made and deleted", async () => {
  const { url } = await startService();
  const [page, other] = [await open(url), await open(url)];
  await see(other, "Drop files or a folder here");
  await button(page, "New collection").click();
  await page.keyboard.type("Contracts\n");
  await link(other, "Contracts").click();

  await button(page, "Delete this collection").click();
  await confirm(page, "Delete");
  await see(other, "No such collection");
  expect(await link(other, "Contracts").count()).toBe(0);
});

test("on a phone, the current collection and the way to make one are in reach", async () => {
  const service = await startService();
  let last = "";
  for (const name of [
    "Board minutes",
    "Contracts",
    "Engineering handbook",
    "Invoices",
    "Travel and expenses",
  ])
    last = await service.addCollection(name);
  const page = await open(`${service.url}/#collection=${last}`);
  await page.setViewportSize(screens.phone);
  expect(await isInSight(page.getByRole("heading", { name: "Travel and expenses" }))).toBe(true);

  await button(page, "Collections and conversations").click();
  expect(await isInSight(link(page, "Travel and expenses"))).toBe(true);
  expect(await isInSight(button(page, "New collection"))).toBe(true);
  await link(page, "Invoices").click();
  const title = page.getByRole("heading", { name: "Invoices" });
  await expect.poll(() => isInSight(title)).toBe(true);

  await button(page, "Collections and conversations").click();
  await inspect(page, "menu");
  await page.setViewportSize(screens.desktop); // as when a tablet is turned with the menu open
  await expect.poll(() => isInSight(title)).toBe(true);
});
