import { signal } from "@preact/signals";
import { poll, PollError } from "bide";
import { explain, problemOf } from "../api.ts";
import { count, number } from "../text/format.ts";
import { announcement, notify } from "./notices.ts";

/** How far an action on many rows has come, while one runs. */
export const bulkProgress = signal("");

/** Runs steps one by one, as fast as the server allows, and tells of those that it refused. */
export async function runAll(doing: string, steps: (() => unknown)[]): Promise<void> {
  const refusals: unknown[] = [];
  let done = 0;
  try {
    for (const step of steps) {
      bulkProgress.value = `${doing} ${number(done + refusals.length + 1)} of ${number(steps.length)}…`;
      await patiently(step).then(
        () => done++,
        (error: unknown) => {
          if (!(error instanceof PollError && error.reason === "permanent")) throw error;
          refusals.push(error);
        },
      );
    }
  } catch (error) {
    refusals.unshift(error); // the server is out of reach, and the rest would fare no better
  }
  bulkProgress.value = "";
  if (done === steps.length) announcement.value = `${doing} ${count(done, "file")}: done`;
  else notify(`${doing} failed for ${count(steps.length - done, "file")}. ${explain(refusals[0])}`);
}

/** Tries again after a lost connection, and when a refusal says to. */
function patiently(step: () => unknown) {
  const attempt = async () => {
    try {
      await step();
      return { done: true };
    } catch (error) {
      const problem = problemOf(error);
      if (problem?.retryAfter) return { error, after: problem.retryAfter, refused: true };
      return { error: problem && problem.status < 500 ? new PollError("permanent", error) : error };
    }
  };
  return poll(attempt, { interval: 500, maxErrors: 3, requestTimeout: 60_000, whenHidden: "continue" });
}
