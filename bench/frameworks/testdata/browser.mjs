// Drives Chromium through the proxy, and throws at the first thing that is wrong:
// node browser.mjs CHROMIUM SCENARIO URL

import assert from "node:assert/strict";
import { chromium } from "playwright-core";

const [executablePath, scenario, url] = process.argv.slice(2);
const quiet = ["background-networking", "component-update", "sync", "quic", "gpu"].map((name) => `--disable-${name}`);
const browser = await chromium.launch({ executablePath, args: [...quiet, "--no-first-run"] });

/** Opens the site in a profile of its own. */
async function visit() {
  const page = await browser.newPage();
  page.setDefaultTimeout(120_000); // for a loaded machine
  await page.goto(url);
  return page;
}

const scenarios = {
  async notes() {
    const pages = { ann: await visit(), bob: await visit() };
    for (const [user, page] of Object.entries(pages)) {
      await page.getByLabel("User").fill(user);
      await Promise.all([page.waitForEvent("load"), page.getByRole("button").click()]);
      const held = page.waitForRequest((request) => /wait=[1-9]/.test(request.headers().prefer));
      await page.evaluate(async () => {
        window.notes = bide.watch("/note");
        await notes.next();
        window.change = notes.next();
      });
      assert.ok((await held).headers()["if-none-match"], "the poll that asks to be held brings a tag");
    }
    for (const [user, page] of Object.entries(pages)) {
      const seen = await page.evaluate(async (text) => {
        await fetch("/note", { method: "POST", body: new URLSearchParams({ text }) });
        const socket = new WebSocket("/open/socket");
        socket.onopen = () => socket.send("hello");
        const first = (source) =>
          new Promise((resolve, reject) => {
            source.onmessage = ({ data }) => (source.close(), resolve(data));
            source.onerror = () => reject(new Error(`${source.url} failed`));
          });
        const [echo, event] = await Promise.all([first(socket), first(new EventSource("/open/events"))]);
        return { note: (await change).value, echo, event };
      }, `by ${user}`);
      assert.deepEqual(seen, { note: { user, text: `by ${user}` }, echo: `${user}: hello`, event: "0" });
    }
  },

  async scoreboard() {
    const [scorer, viewer] = [await visit(), await visit()];
    await viewer.getByText("0 : 0").waitFor();
    await scorer.getByRole("button", { name: "Away scores" }).click();
    await viewer.getByText("0 : 1").waitFor();
    await scorer.getByText("0 : 1").waitFor();
  },
};

try {
  await scenarios[scenario]();
} finally {
  await browser.close();
}
