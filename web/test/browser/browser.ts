import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import axe from "axe-core";
import { type Browser, type BrowserContext, chromium, type Locator, type Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";

function findChromium(): string {
  const onPath = (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((dir) => [join(dir, "chromium"), join(dir, "google-chrome")]);
  const found = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (!found) throw new Error("These tests need Chromium: put it on the PATH, or its path in CHROMIUM.");
  return found;
}

let browser: Browser;

beforeAll(async () => {
  const quiet = ["background-networking", "component-update", "sync", "quic", "gpu"].map(
    (name) => `--disable-${name}`,
  );
  browser = await chromium.launch({ executablePath: findChromium(), args: [...quiet, "--no-first-run"] });
});
afterAll(() => browser.close());

/**
 * A new browser profile. Its test fails if a page throws, breaks its content policy or asks anything
 * of another host.
 */
export async function newProfile(): Promise<BrowserContext> {
  const profile = await browser.newContext({
    viewport: { width: 1200, height: 760 },
    reducedMotion: "reduce",
  });
  profile.setDefaultTimeout(90_000); // for a loaded machine
  const faults: string[] = [];
  profile.on("weberror", (event) => faults.push(String(event.error().stack)));
  profile.on("console", (message) => {
    if (/Content Security Policy|Trusted ?(Type|HTML)/.test(message.text())) faults.push(message.text());
  });
  profile.on("request", (request) => {
    if (/^https?:\/\/(?!127\.0\.0\.1:)/.test(request.url())) faults.push(request.url());
  });
  onTestFinished(async () => {
    await profile.close();
    expect(faults).toEqual([]);
  });
  return profile;
}

export async function open(url: string, profile?: BrowserContext): Promise<Page> {
  const page = await (profile ?? (await newProfile())).newPage();
  await page.goto(url);
  return page;
}

/** Playwright keeps every page visible, so this tells the page what a browser would. */
export async function setHidden(page: Page, hidden: boolean): Promise<void> {
  await page.evaluate((value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));
  }, hidden);
}

export async function see(scope: Page | Locator, text: string | RegExp): Promise<void> {
  await scope.getByText(text).filter({ visible: true }).first().waitFor();
}

export function button(scope: Page | Locator, name: string): Locator {
  return scope.getByRole("button", { name });
}

export function rows(page: Page): Locator {
  return page.locator("[aria-label=Documents] > li");
}

export function row(page: Page, name: string): Locator {
  return rows(page).filter({ hasText: name });
}

export async function choose(page: Page, files: Record<string, string | Buffer>): Promise<void> {
  const payload = Object.entries(files).map(([name, content]) => ({
    name,
    mimeType: "",
    buffer: Buffer.from(content),
  }));
  await page.locator("input[type=file]").first().setInputFiles(payload);
}

/** Prints a PDF with one page for each text. */
export async function printPDF(pages: string[]): Promise<Buffer<ArrayBuffer>> {
  const page = await browser.newPage();
  await page.setContent(pages.map((text) => `<p style="break-after: page">${text}</p>`).join(""));
  const pdf = Buffer.from(await page.pdf());
  await page.close();
  return pdf;
}

/**
 * Holds the page as it stands to the accessibility rules: dark on a phone, then light on a desktop.
 * With SCREENSHOTS set to a folder, it also saves both there.
 */
export async function inspect(page: Page, name: string): Promise<void> {
  await page.evaluate(axe.source);
  for (const [look, colorScheme, width] of [
    ["phone", "dark", 375],
    ["desktop", "light", 1200],
  ] as const) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 760 });
    if (process.env.SCREENSHOTS)
      await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${look}.png`) });
    const faults = await page.evaluate(async () => {
      const { violations } = await (window as unknown as { axe: typeof axe }).axe.run({ preload: false });
      const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
      return document.documentElement.scrollWidth > innerWidth ? [...found, "it scrolls sideways"] : found;
    });
    expect.soft(faults, `${name}, on a ${look}`).toEqual([]);
  }
}
