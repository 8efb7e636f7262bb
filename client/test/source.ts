import type { Query, Reading, Source } from "bide";
import { sleep } from "./clock.ts";

export interface Look extends Query {
  at: number;
}

/** A source that records its looks. Its value is the look's number unless `answer` says otherwise. */
export function recorded<T = number>(latency = 0, answer?: (n: number, query: Query) => Reading<T>) {
  const looks: Look[] = [];
  const source: Source<T> = async (query) => {
    const n = looks.push({ ...query, at: performance.now() });
    await sleep(latency, query.signal);
    return answer ? answer(n, query) : { value: n as T };
  };
  return { source, looks, times: () => looks.map(({ at }) => at) };
}

export const everySecond = { interval: 1000, maxInterval: 0, jitter: 0 };
