const span = 120_000; // the milliseconds that a chart shows

/**
 * Draws a chart that scrolls with time, and returns how to add a point to it.
 *
 * @param {Element} svg
 * @param {{ lines: number[], stepped: boolean }} style the grid in seconds, and whether a value lasts
 * @returns {(seconds: number, troubled: boolean) => void}
 */
export function chart(svg, { lines, stepped }) {
  /** @type {{ at: number, seconds: number, troubled: boolean }[]} */
  let points = [];
  const top = Math.max(...lines);

  function draw() {
    const { width, height } = svg.getBoundingClientRect();
    const [left, right] = [36, width - 6];
    const now = performance.now();
    points = points.filter(({ at }) => now - at < span);

    /** @param {number} at */
    const x = (at) => right - ((now - at) / span) * (right - left);
    /** @param {number} seconds */
    const y = (seconds) => 8 + (1 - Math.min(seconds / top, 1)) * (height - 36);

    const path = points.map(({ at, seconds }, i) =>
      i > 0 && stepped ? `H${x(at)}V${y(seconds)}` : `${i > 0 ? "L" : "M"}${x(at)} ${y(seconds)}`,
    );
    if (stepped && points.length > 0) path.push(`H${right}`);

    svg.replaceChildren(
      ...lines.flatMap((seconds) => [
        shape("line", { x1: left, x2: right, y1: y(seconds), y2: y(seconds) }),
        shape("text", { x: left - 8, y: y(seconds) + 4, "text-anchor": "end" }, `${seconds} s`),
      ]),
      shape("text", { x: left, y: height - 4 }, "2 minutes ago"),
      shape("text", { x: right, y: height - 4, "text-anchor": "end" }, "now"),
      shape("path", { d: path.join("") }),
      ...points.map(({ at, seconds, troubled }) =>
        shape("circle", { cx: x(at), cy: y(seconds), r: 3.5, class: troubled ? "troubled" : "good" }),
      ),
    );
  }

  setInterval(draw, 200);
  new ResizeObserver(draw).observe(svg);
  return (seconds, troubled) => points.push({ at: performance.now(), seconds, troubled });
}

/**
 * @param {string} name
 * @param {Record<string, string | number>} attributes
 */
function shape(name, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, String(value));
  element.textContent = text;
  return element;
}
