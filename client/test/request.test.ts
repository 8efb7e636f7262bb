// What a poll does where CORS applies. The browser tests show the same against real servers.

import { watch } from "bide";
import { expect, test, vi } from "vitest";
import { collect, pass, reply, withFakeClock } from "./clock.ts";
import { everySecond } from "./source.ts";

vi.hoisted(() => Object.assign(globalThis, { origin: "http://page.test" }));
withFakeClock();

/** Watches for a time, and returns for each request whether it had the Prefer header. */
async function watchFor(time: number, url: string, fails: (prefers: boolean) => boolean) {
  const requests: boolean[] = [];
  vi.stubGlobal("fetch", (_: string, { headers }: RequestInit) => {
    const prefers = new Headers(headers).has("Prefer");
    requests.push(prefers);
    return fails(prefers) ? Promise.reject(new TypeError("Failed to fetch")) : Promise.resolve(reply(200, 1));
  });
  const watcher = watch(url, { ...everySecond, observe: () => undefined });
  const { values } = collect(watcher);
  await pass(time);
  await watcher.return();
  expect(values).toEqual([1]);
  return requests;
}

test("an origin that forbids Prefer gets plain requests, and is asked again once a minute", async () => {
  const requests = await watchFor(90_000, "http://strict.test/", (prefers) => prefers);
  expect(requests.filter(Boolean)).toHaveLength(2);
});

test("an outage costs one extra request, and does not leave the polls plain", async () => {
  const requests = await watchFor(5000, "http://down.test/", () => performance.now() < 3000);
  expect(requests).toEqual([true, false, false, false, false, true, true]);
});
