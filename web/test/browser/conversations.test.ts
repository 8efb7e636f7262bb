import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { ask, hotels, lastTurn, openChat, startLibrary, stored } from "./asking.ts";
import { button, confirm, inspect, link, newProfile, open, printPDF, see } from "./browser.ts";
import { lease } from "./samples.ts";
import { token } from "./servers.ts";

const titles = (page: Page) =>
  page.getByRole("navigation", { name: "Conversations" }).getByRole("listitem").allInnerTexts();

test("a conversation, what is being typed and a search's query outlast other views and a reload", async () => {
  const { page, model } = await openChat();
  await ask(page, hotels);
  (await model.nextCall()).finish("Up to 150 euros [1].");
  await see(page, "Up to 150 euros");
  await page.keyboard.type("And in");
  await page.keyboard.press("Shift+Enter");

  await link(page, "Search").click();
  await page.getByLabel("Search this collection").fill("alcohol");
  await page.keyboard.press("Enter");
  await link(page, "Ask").click();
  expect(await page.getByLabel("Ask a follow-up").inputValue()).toBe("And in\n");

  await link(page, "Documents").click();
  await page.reload();
  await link(page, "Search").click();
  await see(page, "is not refunded");
  expect(await page.getByLabel("Search this collection").inputValue()).toBe("alcohol");
  await link(page, "Ask").click();
  await see(page, "Up to 150 euros");
  await expect.poll(() => page.title()).toBe("default · bide");

  await ask(page, "And in Paris?");
  const { messages } = await model.nextCall();
  expect(messages.slice(1, 3).map(({ content }) => content)).toEqual([hotels, "Up to 150 euros."]);
});

test("conversations are listed in every tab, and one that is deleted is gone from browser and server", async () => {
  const { page, model, service } = await openChat();
  const other = await open(service.url, page.context());
  await see(other, "Completed");
  const started = page.waitForResponse(/answers\/$/);
  await ask(page, hotels);
  const { id } = (await (await started).json()) as { id: string };
  const first = await model.nextCall();

  await link(page, "New conversation").click();
  await page.getByLabel("Ask a question").and(page.locator(":focus")).waitFor();
  await ask(page, "Are meals refunded?");
  (await model.nextCall()).finish("Meals are, up to a limit [1].");
  first.finish("A hotel costs a marmalade fortune [1].");
  await expect.poll(() => titles(other)).toEqual(["Are meals refunded?", hotels]);
  await link(other, hotels).click();
  await see(other, "marmalade");
  await expect.poll(() => stored(page)).toContain("marmalade");

  await button(page, `Delete the conversation “${hotels}”`).click();
  await confirm(page, "Delete");
  await see(other, "Ask your documents");
  await expect.poll(() => service.call("GET", `answers/${id}`)).toMatchObject({ code: "not_found" });
  await page.reload();
  await see(page, "up to a limit");
  expect(await titles(page)).toEqual(["Are meals refunded?"]);
  expect(await stored(page)).not.toContain("marmalade");
});

test("a question goes to one document, one collection or all", async () => {
  const { page, model, service } = await openChat();
  await service.add("team/offsite.md", "The offsite hotel is the Seaview, at 99 euros per night.");
  await service.add(
    "rates.md",
    "Our own hotel charges 75 euros per night.",
    await service.addCollection("Sales"),
  );
  const filesRead = async () => {
    await ask(page, hotels);
    const call = await model.nextCall();
    call.finish("It depends [1].");
    await see(lastTurn(page), "It depends");
    return [...new Set(call.messages.at(-1)?.content.match(/\w+\.md/g))].sort();
  };

  await link(page, "Documents").click();
  await button(page, "Ask about team/offsite.md").click();
  expect(await filesRead()).toEqual(["offsite.md"]);
  await page.reload();
  await service.add("team/offsite.md", "The offsite hotel is now the Hilltop, at 105 euros per night.");
  expect(await filesRead()).toEqual(["offsite.md"]);

  await page.getByLabel("Look in").selectOption({ label: "default" });
  expect(await filesRead()).toEqual(["handbook.md", "offsite.md"]);
  await page.getByLabel("Look in").selectOption({ label: "All collections" });
  expect(await filesRead()).toEqual(["handbook.md", "offsite.md", "rates.md"]);
  await see(lastTurn(page), "in All collections");
});

test("signing out ends the cookie, and leaves no conversation or file in any tab or store", async () => {
  const { model, service } = await startLibrary("--token", token);
  const file = `${service.url}/documents/${await service.add("Lease.pdf", await printPDF(lease))}/file`;
  const profile = await newProfile();
  const page = await open(`${service.url}/#view=ask&q=salary`, profile);
  const signIn = async (typed: string) => {
    await page.getByLabel("Access token").fill(typed);
    await button(page, "Sign in").click();
  };
  const fetchFile = (cache: RequestCache) =>
    page.evaluate(
      ([url, cache]) =>
        fetch(url, { cache, mode: "same-origin" }).then(
          async (reply) => (await reply.text()).slice(0, 4),
          () => "nothing",
        ),
      [file, cache] as const,
    );
  await signIn("wrong");
  await page.getByRole("alert").waitFor();
  await inspect(page, "sign-in");
  await signIn(token);

  await ask(page, hotels);
  (await model.nextCall()).write("A hotel may"); // still being written as the user leaves
  const other = await open(page.url(), profile);
  await see(other.locator(".answer"), "A hotel may");
  expect(await stored(page)).toContain("hotel");
  expect(await fetchFile("default")).toBe("%PDF");
  const headers = { Cookie: (await profile.cookies()).map(({ name, value }) => `${name}=${value}`).join() };
  expect((await fetch(file, { headers })).status).toBe(200);

  await button(page, "Sign out").click();
  await see(page, "That deletes 1 conversation from this browser");
  await confirm(page, "Sign out");
  for (const tab of [page, other]) {
    await tab.waitForURL(`${service.url}/`);
    await tab.getByLabel("Access token").waitFor();
  }
  expect(await profile.cookies()).toEqual([]);
  expect((await fetch(file, { headers })).status).toBe(401);
  expect(await fetchFile("only-if-cached")).toBe("nothing");
  expect(await stored(page)).not.toContain("hotel");
});
