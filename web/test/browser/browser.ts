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
    viewport: screens.desktop,
    locale: "en-GB",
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

export function link(scope: Page | Locator, name: string): Locator {
  return scope.getByRole("link", { name, exact: true });
}

/** Assents to the question that the page is asking. */
export async function confirm(page: Page, action: string): Promise<void> {
  await button(page.getByRole("dialog"), action).click();
}

export function rows(page: Page): Locator {
  return page.locator("ul[aria-label=Documents] > li");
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

/** Phones come first, since a wide screen closes their menu. */
const looks = [
  ["phone", "dark"],
  ["phone", "light"],
  ["desktop", "dark"],
  ["desktop", "light"],
] as const;

export const screens = { phone: { width: 375, height: 760 }, desktop: { width: 1200, height: 760 } };

/**
 * Holds the page as it stands to the accessibility rules: dark on a phone, and light on a desktop.
 * With SCREENSHOTS set to a folder, it tries the other two pairings as well, and saves all four there.
 */
export async function inspect(page: Page, name: string): Promise<void> {
  const folder = process.env.SCREENSHOTS;
  const before = page.viewportSize() ?? screens.desktop;
  await page.evaluate(axe.source);
  for (const [screen, colorScheme] of folder ? looks : [looks[0], looks[3]]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(screens[screen]);
    if (folder) await page.screenshot({ path: join(folder, `${name}-${screen}-${colorScheme}.png`) });
    const faults = await page.evaluate(async () => {
      const options = { preload: false, resultTypes: ["violations" as const] };
      const { violations } = await (window as unknown as { axe: typeof axe }).axe.run(options);
      const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
      return document.documentElement.scrollWidth > innerWidth ? [...found, "it scrolls sideways"] : found;
    });
    expect.soft(faults, `${name}, ${colorScheme} on a ${screen}`).toEqual([]);
  }
  await page.setViewportSize(before);
}

/** Says whether a control is on the screen, with nothing in front of it. */
export function isInSight(control: Locator): Promise<boolean> {
  return control.evaluate((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return [2, height - 2].every((dy) => element.contains(document.elementFromPoint(x + width / 2, y + dy)));
  });
}

/** Opens a page whose clock can be put forward. */
export async function openWithClock(url: string): Promise<Page> {
  const profile = await newProfile();
  await profile.clock.install();
  return open(url, profile);
}

/** Puts the page's clock forward in steps until something shows. */
export async function skipUntil(page: Page, step: number, shown: Locator): Promise<void> {
  await expect
    .poll(async () => {
      await page.clock.fastForward(step);
      return shown.count();
    })
    .toBeGreaterThan(0);
}

/** Keeps replies from a profile's pages until they are released, as a slow network may. */
export async function delayReplies(profile: BrowserContext, url: RegExp) {
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  const delay = { waiting: 0, release };
  await profile.route(url, async (route) => {
    const response = await route.fetch({ timeout: 0 }).catch(() => undefined);
    delay.waiting++;
    await released;
    await (response ? route.fulfill({ response }) : route.abort()).catch(() => undefined); // the test may be over
  });
  return delay;
}
