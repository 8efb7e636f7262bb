import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { judge } from "../src/jobstate.ts";

// The cases are shared with Go; testdata/README.md describes them.

interface Case {
  name: string;
  status?: number;
  body?: unknown;
  text?: string;
  first?: boolean;
  sawAccepted?: boolean;
  outcome: string;
  field?: string;
}

const cases = JSON.parse(readFileSync("testdata/jobs.json", "utf8")) as Case[];

test.each(cases.filter(({ text }) => text === undefined))(
  "$name",
  ({ status = 200, body, first = false, sawAccepted = false, outcome, field }) => {
    expect(judge(status, body, first, sawAccepted)).toMatchObject(field ? { outcome, field } : { outcome });
  },
);

test("a failed item is found at the end of a long batch", () => {
  const items = [...Array<object>(9_999).fill({ status: "done" }), { status: "failed" }];
  expect(judge(200, { status: "completed", items }, false, false)).toMatchObject({
    outcome: "unknown",
    field: ".items[9999].status",
  });
});
