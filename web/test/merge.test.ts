import { expect, test } from "vitest";
import type { Doc } from "../src/shapes.ts";
import { merge } from "../src/state/merge.ts";

const old = { path: "a.txt", version: 1, queue_position: 2, updated_at: "2026-01-01T00:00:01Z" } as Doc;
const news = { ...old, path: "b.txt", queue_position: 1 };

test.for([
  ["feed", "b.txt", 2],
  ["batch", "a.txt", 1],
  ["reply", "a.txt", 2],
] as const)("of two equally old states, that from the %s leaves %s in place %i", ([source, path, place]) => {
  expect(merge(old, news, source)).toMatchObject({ path, queue_position: place });
});

test.for(["feed", "batch", "reply"] as const)("the later state wins whole, from the %s too", (source) => {
  const later = { ...news, updated_at: "2026-01-01T00:00:02Z" };
  expect(merge(old, later, source)).toEqual(later);
  expect(merge(later, old, source)).toEqual(later);
});

test("a reply may move an earlier version, since the feed never does", () => {
  const replaced_at = "2026-01-02T00:00:00Z";
  expect(merge({ ...old, replaced_at }, { ...news, replaced_at }, "reply").path).toBe("b.txt");
});
