import type { Query, Reading, Source } from "bide";
import { sleep } from "./clock.ts";

export interface TimedQuery extends Query {
  at: number;
}

/** A source that records its attempts. Its value is the attempt's number unless `answer` says otherwise. */
export function recorded<T = number>(latency = 0, answer?: (n: number, query: Query) => Reading<T>) {
  const queries: TimedQuery[] = [];
  const source: Source<T> = async (query) => {
    const n = queries.push({ ...query, at: performance.now() });
    await sleep(latency, query.signal);
    return answer ? answer(n, query) : { value: n as T };
  };
  return { source, queries, times: () => queries.map(({ at }) => at) };
}

export const everySecond = { interval: 1000, maxInterval: 0, jitter: 0 };
