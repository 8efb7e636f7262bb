import { type Endpoint, endpoint } from "./endpoint.ts";
import { permanent } from "./errors.ts";
import { fingerprint } from "./fingerprint.ts";
import { drain, type Group, type GroupOptions, makeGroup, type Snapshot } from "./group.ts";
import { lists } from "./http.ts";
import { type Limits, limits } from "./limits.ts";
import { loop } from "./loop.ts";
import { nameOf } from "./options.ts";
import { sharing } from "./poll.ts";
import type { Attempt } from "./record.ts";
import type { Source } from "./source.ts";
import { channel } from "./tabs.ts";
import { min, now } from "./timer.ts";

/** Keeps a batch's URL, with ids the size of a UUID, under the 8 KiB that proxies allow. */
const maxBatch = 200;

/** How long a job that another tab asked for is followed. Tabs ask again after every attempt. */
const askedFor = 60_000;

interface Body<T> {
  items: Record<string, T>;
  missing?: string[];
}

interface Member<T> {
  report: (change: Snapshot<T>) => void;
  count: Limits;
  joined: number;
  seen?: string;
}

export interface BatchOptions<T> extends Omit<GroupOptions<T>, "deadline" | "observe" | "progress"> {
  /** Says whether a job has ended, well or badly. */
  until: (job: T) => boolean;
  /** Called after each attempt. */
  observe?: (attempt: Attempt) => void;
}

/** Commas separate the members of `ids`, so an id that holds one has a parameter of its own. */
function idsQuery(ids: string[]): string {
  const apart = ids.filter((id) => id.includes(","));
  const listed = ids.filter((id) => !apart.includes(id));
  return [`ids=${listed.map(encodeURIComponent).join()}`, ...apart.map(encodeURIComponent)].join("&id=");
}

/**
 * Returns a group that follows any number of jobs, for all tabs, with one request at a time. Its
 * keys are the ids. The defaults are those of `poll`, and the limits apply to each job by itself.
 */
export function batch<T>(target: string | Endpoint, options: BatchOptions<T>): Group<T> {
  const members = new Map<string, Member<T>>();
  let shared: ReturnType<typeof run> | undefined;

  /** The loop, which runs while there are members. */
  function run() {
    const stop = new AbortController();
    const others = new Map<string, number>(); // the jobs of other tabs, and when they last asked
    const read = lists<Body<T>>(false);
    let next = 0;

    // Past maxBatch, an attempt is held on the oldest jobs, and then the rest are polled in turn, unheld.
    const source: Source<Body<T>> = async (query) => {
      const ids = [...new Set([...members.keys(), ...others.keys()])];
      const first = next < ids.length ? next : 0;
      next = first + maxBatch;
      const place = endpoint(target, idsQuery(ids.slice(first, next).sort()));
      // A version is good only for the ids that gave it, so it carries their URL on its first line.
      const [url, version] = query.version?.split("\n") ?? [];
      const reading = await read(place, {
        ...query,
        version: url === place.url ? version : undefined,
        hold: first ? min(query.hold, 0) : query.hold,
      });
      return { ...reading, version: reading.version && `${place.url}\n${reading.version}` };
    };

    // After a 304 the last body still holds, which is how a job that has just rejoined gets its state.
    function observe(attempt: Attempt, last?: Body<T>) {
      const body = attempt.error ? undefined : last;
      const jobs = new Map(Object.entries(body?.items ?? {}));
      for (const [id, member] of members) {
        const value = jobs.get(id);
        const changed = value !== undefined && fingerprint({ value }) !== member.seen;
        const error = body?.missing?.includes(id) ? permanent("no such job") : attempt.error;
        const [, ending] = member.count({ ...attempt, elapsed: now() - member.joined, changed, error });
        if (changed) {
          member.seen = fingerprint({ value });
          member.report({ value, done: options.until(value) });
        }
        if (ending) member.report({ error: ending });
      }
      for (const [id, time] of others) {
        const value = jobs.get(id);
        if (
          (value !== undefined && options.until(value)) ||
          body?.missing?.includes(id) ||
          now() - time > askedFor
        )
          others.delete(id);
      }
      announce?.([...members.keys()]);
      options.observe?.(attempt);
    }

    // Giving up is for each member to decide.
    const noLimits = { until: undefined, patience: 0, maxAttempts: 0, maxErrors: 0 };
    const settings = sharing<Body<T>>(endpoint(target, "batch"), {
      ...options,
      ...noLimits,
      observe,
      signal: stop.signal,
    });
    const watcher = loop(source, settings, false);
    const name = nameOf(settings, false);
    const announce = channel<string[]>(name && `${name} ids`, stop.signal, (ids) => {
      for (const id of ids) {
        if (!others.has(id) && !members.has(id)) watcher.askAnew(true);
        others.set(id, now());
      }
    });

    // A moment later, so that jobs that are added together are in the first attempt together.
    queueMicrotask(() => {
      void drain(watcher, ({ error }) => {
        if (error && !stop.signal.aborted) for (const member of members.values()) member.report({ error });
      });
    });
    return { watcher, announce, stop };
  }

  return makeGroup((id, report) => {
    members.set(id, { report, count: limits(options, false), joined: now() });
    const { watcher, announce, stop } = (shared ??= run());
    announce?.([id]);
    watcher.askAnew();
    return {
      refresh: watcher.refresh,
      return() {
        members.delete(id);
        if (members.size) return;
        stop.abort();
        shared = undefined;
      },
    };
  });
}
