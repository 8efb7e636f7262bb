import { readBody } from "./body.ts";
import { at, type Endpoint, endpoint, named } from "./endpoint.ts";
import { PollError } from "./errors.ts";
import { readHint } from "./hint.ts";
import { verdictOn } from "./job.ts";
import { Problem } from "./problem.ts";
import { isCrossOrigin } from "./request.ts";

/** The headers that describe the request that starts a job, and would mislead a poll. */
const startOnly = /^(content-.*|if-.*|idempotency-key|expect|prefer|range)$/i;

/** A reply that names a job, and whose state (if any) may speak only of the request, is a mere receipt. */
const jobField =
  /([-_]id|^((s|uu|job|task)?id|job|task|token|ticket|(job|task|status|poll(ing)?)[-_]?ur[il]))$/i;
const acknowledgement = /(^|"ok"|"success"|true)$/i;

/**
 * Sends a request that starts a job, once, and returns where to `poll` it. The method is POST unless
 * `init` says otherwise. The endpoint inherits the request's headers and credentials if it is on the
 * same origin. If the reply is a 200 with the result, `poll` gives that at once. An error reply, or
 * one that leaves nothing to poll, is thrown as a `Problem`.
 */
export async function start(
  target: string | Endpoint,
  init?: Omit<RequestInit, "headers"> & { headers?: Record<string, string> },
): Promise<Endpoint> {
  const { url, headers: own, credentials: ownCredentials } = endpoint(target);
  const headers = { ...own, ...init?.headers };
  const credentials = init?.credentials ?? ownCredentials;
  // The polls will ask to be held, so they need no hint from the job's estimated end. But another
  // origin may forbid the header, and this request cannot be made again without it.
  const response = await fetch(url, {
    method: "POST",
    ...init,
    credentials,
    headers: isCrossOrigin(url) ? headers : { Prefer: "wait=0", ...headers },
  });
  const [body, text] = await readBody(response);
  if (!response.ok) throw new Problem(response, body);

  const kept = Object.entries(headers).filter(([name]) => !startOnly.test(name));
  const from = { url, credentials, headers: kept.length ? Object.fromEntries(kept) : undefined };
  let place = named(response, url);
  if (!place && response.status === 200 && (body !== text || !text)) {
    const { done, error, verdict } = verdictOn({ response, body, from, before: {}, moved: false });
    if (error instanceof PollError && error.reason === "job-failed") throw error;
    const isReceipt =
      verdict !== undefined &&
      acknowledgement.test(verdict) &&
      Object.keys({ ...(body as object), ...(body as { data?: object } | null)?.data }).some(
        (name) => /I[dD]$/.test(name) || jobField.test(name),
      );
    if (done && !isReceipt) return { url, result: body };
  }
  if (response.redirected) place ??= { url: response.url };
  if (!place)
    throw Object.assign(new Problem(response, body), {
      message: "the reply has no Location, or CORS hides it",
    });
  return { ...at(from, place), notBefore: Date.now() + readHint(response.headers) };
}
