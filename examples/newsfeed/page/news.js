import { chart } from "./chart.js";

/** @typedef {{ headline: string, at: string }} Story */

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

const plotLatency = chart(element("latency"), { lines: [0, 1, 2, 3], stepped: false });
const plotInterval = chart(element("interval"), { lines: [0, 4, 8, 12, 16], stepped: true });

/** @param {import("bide").Attempt} attempt */
function observe({ latency, gap, after, error }) {
  const interval = Math.max(gap, after); // the server's hint is a floor
  const troubled = Boolean(error) || latency >= 1000;
  plotLatency(latency / 1000, troubled);
  plotInterval(interval / 1000, troubled);
  element("latency-value").textContent = error ? "failed" : `${Math.round(latency)} ms`;
  element("interval-value").textContent = `${Math.round(interval / 1000)} s`;
}

/** @param {Story} story */
function show({ headline, at }) {
  const item = document.createElement("li");
  item.textContent = `${new Date(at).toLocaleTimeString()} · ${headline}`;
  element("stories").prepend(item);
  element("stories").children[5]?.remove();
}

async function followNews() {
  // A real page would leave out `hold: 0`, and hear each story at once. There would be little to draw.
  const options = { ...bide.crowd, interval: 2000, maxInterval: 16_000, hold: 0, observe };
  for (;;) {
    try {
      /** @type {AsyncIterable<import("bide").Page<Story>>} */
      const pages = bide.follow("feed", options);
      for await (const { items } of pages) items.forEach(show);
    } catch (error) {
      // 410 says that the server has restarted and does not know our cursor, so take a new one.
      const problem = error instanceof bide.PollError && error.cause;
      if (!(problem instanceof bide.Problem && problem.status === 410)) throw error;
    }
  }
}

async function controlDelay() {
  const slider = /** @type {HTMLInputElement} */ (element("delay"));
  let actual = 0;
  let settling = 0;
  /** @param {number} wait Echoes of earlier values must not pull the slider from the user's hand. */
  function showActualAfter(wait) {
    clearTimeout(settling);
    settling = window.setTimeout(() => {
      settling = 0;
      slider.value = String(actual);
      element("delay-value").textContent = `${actual} ms`;
    }, wait);
  }
  slider.addEventListener("input", () => {
    element("delay-value").textContent = `${slider.value} ms`;
    void fetch(`delay?ms=${slider.value}`, { method: "PUT" });
    showActualAfter(1000);
  });

  // Another window may move it, and a restart of the server resets it.
  /** @type {AsyncIterable<number>} */
  const delays = bide.watch("delay");
  for await (actual of delays) if (!settling) showActualAfter(0);
}

await Promise.all([controlDelay(), followNews()]);
