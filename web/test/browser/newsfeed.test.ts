import { expect, test } from "vitest";
import { inspect, open, see } from "./browser.ts";
import { run } from "./servers.ts";

test("the news feed's page draws its back-off and its recovery", async () => {
  const page = await open((await run("newsfeed", ["-addr", "127.0.0.1:0"])).url);
  const interval = async () => parseInt(await page.locator("#interval-value").innerText());
  const slowBy = (ms: number) => page.getByRole("slider").fill(String(ms));
  await see(page, "Bulletin");

  await slowBy(1100);
  await expect.poll(interval).toBeGreaterThanOrEqual(4);
  await slowBy(0);
  await expect.poll(interval).toBe(2);
  await page.locator("#latency circle.troubled").first().waitFor();
  await inspect(page, "newsfeed");
});

test("the news feed's slider shows the server's delay in every window", async () => {
  const { url } = await run("newsfeed", ["-addr", "127.0.0.1:0"]);
  const [first, second] = [await open(url), await open(url)];
  await see(first, "Bulletin");
  await see(second, "Bulletin");

  await first.getByRole("slider").fill("700");
  await expect.poll(() => second.getByRole("slider").inputValue()).toBe("700");
  await second.getByRole("slider").fill("200");
  await see(first, "200 ms");
});
