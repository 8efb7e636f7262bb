import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { inspect, open, printPDF, see } from "./browser.ts";
import { startChatModel } from "./models.ts";
import { lease } from "./samples.ts";
import { startService } from "./servers.ts";

async function openChat(...flags: string[]) {
  const service = await startService(...flags);
  await service.upload("Lease.pdf", await printPDF(lease), { Prefer: "wait=25" });
  const page = await open(service.url);
  await see(page, "Completed");
  await page.getByRole("link", { name: "Ask" }).click();
  return page;
}

async function ask(page: Page, question: string) {
  await page.getByRole("textbox").fill(question);
  await page.getByRole("button", { name: "Ask" }).click();
}

test("an answer grows on screen, cites its page and takes a follow-up", async () => {
  const model = await startChatModel();
  const page = await openChat(...model.flags);
  await ask(page, "What is the late fee for rent?");
  await expect.poll(() => model.calls.length).toBe(1);
  model.write("The late fee is");
  await see(page, "The late fee is");
  model.write(" 40 euros, charged after <i>five</i> working days [1].");
  model.finish();
  await see(page, "after <i>five</i> working days");
  const citation = page.getByRole("link", { name: "Source 1: Lease.pdf, page 2" });
  expect(await citation.getAttribute("href")).toMatch(/\/file#page=2$/);
  await page.getByRole("list", { name: "Sources" }).waitFor();

  await ask(page, "And the deposit?");
  await expect.poll(() => model.calls.length).toBe(2);
  expect(model.calls[1]?.messages.find(({ role }) => role === "assistant")?.content).toContain("40 euros");
  model.write("It is returned within 30 days");
  await see(page.locator(".answer"), "It is returned within 30 days");
  await inspect(page, "chat");

  model.calls[1]?.reply.destroy();
  await page.getByRole("alert").waitFor();
  expect(await page.getByRole("button", { name: "Ask" }).isEnabled()).toBe(true);
});

test("with no model, the best passages are shown as passages", async () => {
  const page = await openChat();
  await ask(page, "When is the deposit returned?");
  await see(page, "These are the best passages, not a written answer");
  await see(page.getByRole("list", { name: "Passages" }).getByRole("listitem").first(), "page 3");
  await inspect(page, "passages");
});

test("the keyboard never lands under the composer, and a new conversation starts in its field", async () => {
  const page = await openChat();
  await page.setViewportSize({ width: 375, height: 400 });
  await ask(page, "lease rent deposit");
  const links = page.getByRole("list", { name: "Passages" }).getByRole("link");
  await links.first().focus();
  for (const link of await links.all()) {
    const inSight = await link.evaluate((element) => {
      const { x, y, height } = element.getBoundingClientRect();
      return element.contains(document.elementFromPoint(x + 10, y + height - 2));
    });
    expect(inSight).toBe(true);
    await page.keyboard.press("Tab");
  }
  await page.getByRole("button", { name: "New conversation" }).press("Enter");
  await page.getByLabel("Ask a question").and(page.locator(":focus")).waitFor();
});
