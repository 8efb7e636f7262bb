// What the tests of conversations share.

import type { Page } from "playwright-core";
import { link, open } from "./browser.ts";
import { startChatModel, startEmbedder } from "./models.ts";
import { handbook } from "./samples.ts";
import { startService } from "./servers.ts";

/** Starts the service with scripted models and a handbook. */
export async function startLibrary(...flags: string[]) {
  const [model, embedder] = [await startChatModel(), await startEmbedder()];
  const service = await startService(...model.flags, ...embedder.flags, ...flags);
  const handbookId = await service.add("team/handbook.md", handbook);
  return { model, embedder, service, handbookId };
}

export async function openChat() {
  const library = await startLibrary();
  const page = await open(library.service.url);
  await link(page, "Ask").click();
  return { ...library, page };
}

export async function ask(page: Page, question: string): Promise<void> {
  await page.getByRole("button", { name: "Ask", exact: true }).waitFor();
  await page.getByRole("textbox").fill(question);
  await page.keyboard.press("Enter");
}

export const hotels = "How much may a hotel cost per night?";

export const lastTurn = (page: Page) => page.locator(".turn").last();

/** Everything that the page's origin has stored, as text. */
export async function stored(page: Page): Promise<string> {
  return JSON.stringify(await page.context().storageState({ indexedDB: true }));
}
