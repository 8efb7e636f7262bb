import { PollError } from "./errors.ts";
import { quotaReset, retryAfter } from "./hint.ts";
import { Problem, requestFaults } from "./problem.ts";
import type { Reading } from "./source.ts";

/** What the replies before an error reply make of it. */
export interface Circumstances {
  /** It may be gone by the next attempt, whatever its status. */
  forgiven?: boolean;
  /** Nothing has yet shown that there is a job. */
  unproven?: boolean;
}

/** Returns the reading for an error reply: a refusal, a transient error or an ending. */
export function failure(
  response: Response,
  body: unknown,
  { forgiven, unproven }: Circumstances,
): Reading<never> {
  const { status, headers } = response;
  const problem = new Problem(response, body);
  const after = problem.retryAfter;
  // By such a 403, some servers mean 429.
  const refused =
    status === 403 ? retryAfter(headers) + quotaReset(headers) > 0 : after > 0 && [429, 503].includes(status);
  if (forgiven || refused || status >= 500 || [408, 425, 429].includes(status))
    return { after, refused, error: problem };

  // Most frameworks answer a malformed request with a 422 too.
  const { errors, status: word, state } = Object(body) as Record<string, unknown>;
  const malformed = requestFaults(body) || (unproven && errors && !/fail/i.test(String([word, state])));
  return { after, error: new PollError(status === 422 && !malformed ? "job-failed" : "permanent", problem) };
}
