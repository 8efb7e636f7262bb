import { expect, test } from "vitest";
import { type Policy, steady } from "../src/policy.ts";
import { schedule } from "../src/schedule.ts";
import { seedRandom } from "./clock.ts";

/** The mean requests and lag for jobs of 20 to 90 s. `shown` turns the share of time passed into progress. */
function waitForJobs(policy: Policy, shown: (share: number) => number) {
  const jobs = 500;
  let requests = 0;
  let lag = 0;
  for (let job = 0; job < jobs; job++) {
    const plan = schedule(policy, false);
    const length = 20_000 + (70_000 * job) / jobs;
    let elapsed = 0;
    for (requests++; elapsed < length; requests++) {
      const progress = Math.floor(100 * shown(elapsed / length)) / 100;
      elapsed += plan.next({ elapsed, progress, changed: true, paused: 0, latency: 0, hold: -1 })[0].wait;
    }
    lag += elapsed - length;
  }
  return { requests: requests / jobs, lag: lag / jobs };
}

const timer = waitForJobs(steady, () => 0);

test.for<[string, (share: number) => number, number, number]>([
  ["is steady", (x) => x, 0.55, 0.4],
  ["stalls at 99%", (x) => Math.min(2 * x, 0.99), 1.2, 2],
  ["jumps from 30%", (x) => 0.3 * x, 1, 2],
  ["starts again at 50%", (x) => (2 * x) % 1, 1, 2],
  ["is nonsense", () => NaN, 1.05, 1.1],
])("progress that %s, beside a 2 s timer", ([, shown, mostRequests, mostLag]) => {
  seedRandom();
  const { requests, lag } = waitForJobs({}, shown);
  expect(requests / timer.requests).toBeLessThan(mostRequests);
  expect(lag / timer.lag).toBeLessThan(mostLag);
});
