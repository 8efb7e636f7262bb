import { readBody } from "./body.ts";
import { at, type Endpoint, named } from "./endpoint.ts";
import { permanent, PollError } from "./errors.ts";
import { readHint } from "./hint.ts";
import { Problem } from "./problem.ts";
import { request } from "./request.ts";
import type { Query, Reading, Source } from "./source.ts";

function failure(response: Response, body: unknown): Reading<never> {
  const problem = new Problem(response, body);
  const { status, retryAfter: after } = problem;
  // By a 403 with Retry-After, some servers mean 429.
  const refused =
    after > 0 && (status === 403 ? response.headers.has("retry-after") : [429, 503].includes(status));
  const transient = refused || status >= 500 || [408, 425, 429].includes(status);
  return {
    after,
    refused,
    error: transient ? problem : new PollError(status === 422 ? "job-failed" : "permanent", problem),
  };
}

/** A source for a JSON resource. If `isResult`, it is done at the first 2xx other than 202. */
export function http<T>(first: Endpoint, isResult?: boolean): Source<T> {
  return async (query) => {
    const { version, hold } = query;
    const early = (first.notBefore ?? 0) - Date.now();
    if (early > 0) return { after: early };

    // The version carries all that the next attempt must know, so the source holds no state.
    const [oldTag, url = first.url, operation = first.operation] = JSON.parse(version ?? "[]") as [
      string?,
      string?,
      boolean?,
    ];
    let target = at(first, url, operation);
    const response = await request(target, query, oldTag);
    const [body, text] = await readBody(response, query.keepAlive);
    const after = readHint(response.headers);
    const held = hold >= 0 && /wait/i.test(response.headers.get("preference-applied") ?? "");
    if (response.status === 304) return { after, held };
    if (!response.ok) return failure(response, body);

    const running = response.status === 202;
    const isText = body === text;
    if (isText && text && !running) return { after, error: new Error("the reply is not JSON") };
    target = (running && named(target, response)) || target;
    const tag = target.url === url && response.headers.get("etag");

    const word = (body as { status?: string } | null)?.status ?? "";
    if (isResult && target.operation && /^(failed|cancell?ed)$/i.test(word)) {
      throw new PollError("job-failed", new Problem(response, body));
    }
    const done = isResult && (target.operation ? /^(succeeded|completed)$/i.test(word) : !running);
    return {
      after,
      held,
      done,
      version: JSON.stringify([tag, target.url, !!target.operation, tag || text]),
      // A reply with no JSON has no value, except that an empty result replaces what came before it.
      ...(isText ? done && { value: undefined as T } : { value: body as T }),
    };
  };
}

/** Makes one attempt on a feed or a batch, whose replies both have items. */
export async function readList<T extends { items: unknown }>(
  place: Endpoint,
  query: Query,
): Promise<Reading<T>> {
  const reading = await http<T | undefined>(place)(query);
  if (reading.version && !reading.value?.items) throw permanent("the reply has no items");
  return reading as Reading<T>;
}
