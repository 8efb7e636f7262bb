import { readBody } from "./body.ts";
import { type Endpoint, endpoint, named } from "./endpoint.ts";
import { readHint } from "./hint.ts";
import { Problem } from "./problem.ts";
import { isCrossOrigin } from "./request.ts";

/** The headers that describe the request that starts a job, and would mislead a poll. */
const startOnly = /^(content-.*|if-.*|idempotency-key|expect|prefer|range)$/i;

/**
 * Sends a request that starts a job, once, and returns where to `poll` it. The method is POST unless
 * `init` says otherwise. The endpoint inherits the request's headers and credentials if it is on the
 * same origin. An error reply is thrown as a `Problem`.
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
  const [body] = await readBody(response);
  if (!response.ok) throw new Problem(response, body);

  const kept = Object.entries(headers).filter(([name]) => !startOnly.test(name));
  const job = named(
    { url, credentials, headers: kept.length ? Object.fromEntries(kept) : undefined },
    response,
  );
  if (!job) throw new Error("the reply has no Location, or CORS hides it");
  return { ...job, notBefore: Date.now() + readHint(response.headers) };
}
