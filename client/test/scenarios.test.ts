import { readFileSync } from "node:fs";
import * as bide from "bide";
import { expect, test, vi } from "vitest";
import { pass, reply, sleep, withFakeClock } from "./clock.ts";

// The scenarios are shared with the Go client; testdata/README.md describes them.

interface Step {
  times?: number;
  url?: string;
  request?: Record<string, string | null>;
  latency?: number;
  status: number;
  headers?: Record<string, string>;
  body?: string;
  fault?: "network" | "hang";
  wait?: number | [number, number];
}

interface Scenario {
  name: string;
  mode: "poll" | "watch";
  preset?: "steady" | "relaxed" | "eager" | "ramp" | "crowd";
  policy?: bide.Policy & { pace?: bide.Policy };
  deadline?: number;
  progress?: boolean;
  steps: Step[];
  ending: string;
  endsAt?: number;
  message?: string;
  values?: number[];
}

interface Exchange {
  url: string;
  headers: Headers;
  began: number;
  ended: number;
}

const scenarios = JSON.parse(
  readFileSync(new URL("../../testdata/timing.json", import.meta.url), "utf8"),
) as Scenario[];

withFakeClock();

/** Plays the server's part. It calls `exhausted` at a request for which the script has no step. */
function serve(script: Step[], exhausted: () => void): Exchange[] {
  const exchanges: Exchange[] = [];
  vi.stubGlobal("fetch", async (url: string, { headers, signal }: RequestInit) => {
    const step = script[exchanges.length];
    const exchange = { url, headers: new Headers(headers), began: performance.now(), ended: NaN };
    exchanges.push(exchange);
    try {
      if (!step) exhausted();
      await sleep(step?.fault === "hang" ? 1e9 : (step?.latency ?? 0), signal);
      if (!step || step.fault) throw new TypeError("fetch failed");
      return reply(step.status, step.body?.replaceAll("$N", String(exchanges.length)), step.headers);
    } finally {
      exchange.ended = performance.now();
    }
  });
  return exchanges;
}

async function play({ mode, preset, policy, deadline, progress }: Scenario, signal: AbortSignal) {
  const target = { url: "http://jobs.test/job", headers: { Authorization: "secret" } };
  const options = {
    ...(preset && bide[preset]),
    ...policy,
    ...policy?.pace,
    deadline,
    signal,
    progress: progress ? ({ n }: { n: number }) => n / 100 : undefined,
    observe: () => undefined,
  };
  const values: unknown[] = [];
  let ending = "done";
  let message = "";
  try {
    if (mode === "poll") values.push(await bide.poll(target, options));
    else for await (const value of bide.watch(target, options)) values.push(value);
  } catch (error) {
    if (error instanceof bide.PollError) {
      ending = error.reason === "job-failed" ? "failed" : error.reason;
      message = error.message;
      if (mode === "poll") values.push(error.last);
    } else {
      expect(error).toBe(signal.reason);
      ending = "stopped";
    }
  }
  return { ending, message, values, endsAt: performance.now() };
}

const named = scenarios.map((scenario) => [scenario.name, scenario] as const);

test.for(named)("%s", async ([, scenario]) => {
  const script = scenario.steps.flatMap((step) => Array<Step>(step.times ?? 1).fill(step));
  const stop = new AbortController();
  const exchanges = serve(script, () => stop.abort());
  const playing = play(scenario, stop.signal);
  await pass(1e9);
  const result = await playing;

  expect(result.ending, result.message).toBe(scenario.ending);
  expect(result.message).toContain(scenario.message ?? "");
  expect(exchanges).toHaveLength(script.length + Number(scenario.ending === "stopped"));
  if (scenario.endsAt !== undefined) expect(result.endsAt).toBe(scenario.endsAt);
  if (scenario.values) expect(result.values).toMatchObject(scenario.values.map((n) => ({ n })));

  script.forEach((step, i) => {
    const { url, headers, began, ended } = exchanges[i] as Exchange;
    const where = `request ${i + 1}`;
    if (step.url) expect(url, where).toBe(step.url);
    for (const [name, value] of Object.entries(step.request ?? {})) {
      expect(headers.get(name), `${name} of ${where}`).toBe(value);
    }
    if (step.fault === "hang") expect(ended - began, `time given to ${where}`).toBe(step.latency);
    if (step.wait !== undefined) {
      const [least, most] = typeof step.wait === "number" ? [step.wait, step.wait] : step.wait;
      const wait = (exchanges[i + 1]?.began ?? NaN) - ended;
      expect(wait, `wait after ${where}`).toBeGreaterThanOrEqual(least);
      expect(wait, `wait after ${where}`).toBeLessThanOrEqual(most);
    }
  });
});
