import { readBody } from "./body.ts";
import { at } from "./endpoint.ts";
import { permanent, PollError } from "./errors.ts";
import { failure } from "./failure.ts";
import type { Answer } from "./http.ts";
import { judge } from "./jobstate.ts";
import { Problem } from "./problem.ts";
import { request } from "./request.ts";
import type { Query, Reading } from "./source.ts";

/** Judges an answer by the state that it reports. */
export function verdictOn({ response, body, from, before, moved }: Answer): Reading<never> {
  // The result that a bide server gives is the job's own data, whatever it looks like.
  if (response.headers.get("bide-result") === "final") return { done: true };
  const { outcome, field, value } = judge(
    response.status,
    body,
    !before.answered,
    !!before.accepted && !from.operation,
  );
  const verdict = field && `${field} is ${JSON.stringify(value).slice(0, 80)}`;
  const because = verdict && ` (${verdict})`;
  if (outcome === "failed") {
    const problem = new Problem(response, body);
    problem.message += because;
    return { verdict, error: new PollError("job-failed", problem) };
  }
  if (outcome === "unknown")
    return { verdict, error: permanent(`cannot tell whether the job has ended${because}; give "until"`) };
  return { verdict, done: outcome === "succeeded" && !moved && !(from.operation && !field) };
}

/** The judge of a `poll` with no `until`. It fetches an operation's result from where that is said to be. */
export async function judgeJob<T>(answer: Answer, query: Query): Promise<Reading<T>> {
  const { from, body } = answer;
  const reading = verdictOn(answer);
  const link =
    reading.done &&
    from.operation &&
    ((body as { resourceLocation?: string }).resourceLocation ?? from.resultUrl);
  if (!link) return reading;

  const response = await request(at(from, { url: new URL(link, from.url).href }), { ...query, hold: -1 });
  const [result, text] = await readBody(response, query.keepAlive);
  if (response.ok && response.status !== 202) return { ...reading, value: (text ? result : undefined) as T };
  return response.ok ? {} : failure(response, result, {});
}
