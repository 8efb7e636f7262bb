import { expect, test } from "vitest";
import { duration, outlook, size, timeLeft } from "../src/text/format.ts";
import { excerpt, highlight, type Span } from "../src/text/highlight.ts";

const draw = (spans: Span[]) => spans.map(({ text, marked }) => (marked ? `[${text}]` : text)).join("");

test.for([
  ["The Fees are listed.", "what is the fee", "The [Fees] are listed."],
  ["Invoiced on time", "invoices", "[Invoiced] on time"],
  ["Le café ferme", "cafe", "Le [café] ferme"],
  ["See INV-2041.", "inv-2041", "See [INV]-[2041]."],
  ["To be or not", "to be", "[To] [be] or not"],
  ["契約の期間は一年です", "期間", "契約の[期間]は一年です"],
  ["a (b) c*", "(.*", "a (b) c*"],
] as const)("in %j, the query %j marks %j", ([text, query, want]) => {
  expect(draw(highlight(text, query))).toBe(want);
});

test("an excerpt is cut between words, around the richest match", () => {
  const filler = "lorem ipsum ".repeat(40);
  const text = `a fee ${filler}the late fee is due ${filler}`;
  expect(draw(excerpt(highlight(text, "late fee"), 60))).toMatch(
    /^… (lorem|ipsum)?[a-z ]+\[late\] \[fee\] is due [a-z ]+ …$/,
  );
});

test("a short passage is not cut", () => {
  const spans = highlight("short", "other");
  expect(excerpt(spans, 60)).toBe(spans);
});

test("sizes and times are rounded as people would", () => {
  expect([1, 999, 1500, 999_999, 2.5e9].map(size)).toEqual([
    "1 byte",
    "999 bytes",
    "1.5 kB",
    "1 MB",
    "2.5 GB",
  ]);
  expect([0.04, 0.999, 12.4, 600, 9000].map(duration)).toEqual(["40 ms", "1 s", "12 s", "10 min", "2.5 h"]);
  expect([12_400, -1000, -60_000].map(timeLeft)).toEqual([
    "12 s left",
    "a moment left",
    "longer than expected",
  ]);
});

test.for([
  ["queued", 3, 5000, "Queued", "number 3 in line"],
  ["queued", 0, 5000, "Queued", "5 s left"],
  ["extracting", 3, 5000, "Processing…", "5 s left"],
  ["extracting", 3, undefined, "Processing…", undefined],
] as const)(
  "a document that is %s at place %i, with %s ms left, shows %s",
  ([now, place, ms, stage, aside]) => {
    expect(outlook({ stage: now, queue_position: place }, ms)).toEqual({ stage, aside });
  },
);
