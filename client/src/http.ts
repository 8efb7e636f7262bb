import { readBody } from "./body.ts";
import { at, type Endpoint, named, type Place } from "./endpoint.ts";
import { permanent } from "./errors.ts";
import { failure } from "./failure.ts";
import { readHint } from "./hint.ts";
import { request } from "./request.ts";
import type { Query, Reading } from "./source.ts";
import { now } from "./timer.ts";

/** How long a job that a server has just named may be missing, as on a replica that has not heard of it. */
const graceForNewJob = 10_000;

const bidesTag = /^W\/"[\w-]{20}"$/;

const signInPage = /\b(log-?[io]n|sign[-_]?in|sso|saml2?|o?auth(2|orize)?)\b/i;

/** What the next attempt must know. It travels as the version, so that another tab can take over. */
export interface State {
  /** Where a 202 has sent the wait. */
  place?: Place;
  /** That place has answered with a 2xx, and with a 202. */
  answered?: boolean;
  accepted?: boolean;
  /** The last ETag, and the URL that gave it. */
  tag?: string;
  tagged?: string;
  /** The last body, and the last that was JSON. */
  text?: string;
  json?: string;
}

/** A successful reply, and what led to it. */
export interface Answer {
  response: Response;
  body: unknown;
  /** The endpoint that gave it. */
  from: Endpoint;
  before: State;
  /** It sends the wait on to another URL. */
  moved: boolean;
}

/** Says whether an answer ends its job. A `value` in the reading replaces the answer's own. */
export type Judge<T> = (answer: Answer, query: Query) => Promise<Reading<T>>;

/** Makes one attempt on a JSON resource. */
export type Read<T> = (first: Endpoint, query: Query) => Promise<Reading<T>>;

function offersHolds(headers: Headers): boolean {
  return /wait/i.test(headers.get("preference-applied") ?? "");
}

/** Returns a reply's tag, unless it is a 202's: most frameworks would give a 200 with that body the same. */
function safeTag({ status, headers }: Response): string | undefined {
  const tag = headers.get("etag") ?? "";
  return tag && (status !== 202 || offersHolds(headers) || bidesTag.test(tag)) ? tag : undefined;
}

/** Returns the reader for one loop. Without a judge, it is never done. */
export function http<T>(watching: boolean, judge?: Judge<T>): Read<T> {
  let existed = false;
  let authorized = false;
  let graceEnds = 0;

  function judgeError(response: Response, body: unknown, before: State, isNamed: boolean): Reading<never> {
    const { status } = response;
    if (status === 404 && isNamed && !before.answered && now() < (graceEnds ||= now() + graceForNewJob))
      return {};
    // Credentials that have worked get one more try, and a deploy does not end a watcher.
    const forgiven = status === 401 ? authorized : status === 404 && watching && (existed || !!before.json);
    if (status === 401) authorized = false;
    return failure(response, body, { forgiven, unproven: !isNamed && !before.answered });
  }

  return async (first, query) => {
    const early = (first.notBefore ?? 0) - Date.now();
    if (early > 0) return { after: early };

    const before = JSON.parse(query.version ?? "{}") as State;
    const from = before.place ? at(first, before.place) : first;
    let response = await request(from, query, before.tag);
    // Fetch carries a tag across a redirect, but it means something only to the URL that gave it.
    if (response.status === 304 && before.tag && response.url !== before.tagged)
      response = await request(from, query);
    const { status, headers, redirected, url } = response;
    const [body, text] = await readBody(response, query.keepAlive);
    if (!response.ok && status !== 304)
      return judgeError(response, body, before, !!(before.place ?? first.notBefore));

    authorized = true;
    const after = readHint(headers);
    const held = query.hold >= 0 && offersHolds(headers);
    if (status === 304) return { after, held };

    const accepted = status === 202;
    const isJSON = body !== text;
    if (!isJSON && text && !accepted) {
      const page = url.replace(/[?#].*/, ""); // the query may hold a token
      const signIn = redirected && (signInPage.test(page) || /type=.?password/.test(text));
      return {
        after,
        error: signIn
          ? permanent(`redirected to the sign-in page ${page}`)
          : new Error("the reply is not JSON"),
      };
    }
    existed ||= isJSON;

    const place = accepted ? named(response, from.url) : undefined;
    const moved = !!place && place.url !== from.url;
    if (moved) graceEnds = 0;
    const tag = from.operation ? undefined : safeTag(response); // it is read again while its result is late
    const state: State = moved
      ? { place }
      : {
          place: before.place,
          answered: true,
          accepted: accepted || before.accepted,
          tag,
          tagged: tag && url,
        };
    const judged = await judge?.({ response, body, from, before, moved }, query);
    // A body that is not JSON is no value, except that an empty result replaces what came before it.
    const hasValue = judged?.done || (isJSON && text !== before.json);
    return {
      after,
      held,
      version: JSON.stringify({ ...state, ...(isJSON ? { json: text } : { json: before.json, text }) }),
      ...(hasValue && { value: (isJSON ? body : undefined) as T }),
      ...judged,
    };
  };
}

/** Returns the reader for a feed or a batch, whose replies both have items. */
export function lists<T extends { items: unknown }>(watching: boolean): Read<T> {
  return http(watching, ({ body }) => {
    if (!(body as Partial<T> | null)?.items) throw permanent("the reply has no items");
    return Promise.resolve({});
  });
}
