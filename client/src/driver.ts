import { attempt } from "./attempt.ts";
import { onAbort } from "./browser.ts";
import { PollError } from "./errors.ts";
import type { Settings } from "./options.ts";
import { followsOn, type Outcome, pack, type Position, unpack } from "./outcome.ts";
import { pauses } from "./pause.ts";
import { type Attempt, isRefusal } from "./record.ts";
import { minGap, type Schedule } from "./schedule.ts";
import type { Source } from "./source.ts";
import { channel, election } from "./tabs.ts";
import type { Throttle } from "./throttle.ts";
import { alarm, max, maxWait, min, now } from "./timer.ts";

/**
 * Decides when the next attempt is made, and by which tab.
 *
 * Of the visible tabs that share a loop, one leads: it makes the attempts and sends each outcome to
 * the rest, who take it as their own. A follower polls only to catch up, or if the leader falls silent.
 */
export interface Driver<T> {
  /** Waits for an outcome, or for anything else that needs the loop's attention. */
  next: (position: Position) => Promise<Outcome<T> | undefined>;
  /** Takes the finished record of that outcome, which says when the next attempt is due. */
  settle: (outcome: Outcome<T>, record: Attempt) => void;
  /** The time since the start, and how much of that since the last outcome was spent paused. */
  clock: () => { elapsed: number; paused: number };
  refresh: () => void;
  /** Cuts a held attempt short, and makes the next an unheld one. With `ifLeading`, only in the leading tab. */
  askAnew: (ifLeading?: boolean) => void;
}

/** A leader sends outcomes. A follower asks it for an attempt: now, or unheld when one is next due. */
type Message<T> = Outcome<T> | "now" | "anew";

export function driver<T>(
  source: Source<T>,
  { deadline = 0, requestTimeout = 10_000, whenHidden, throttle }: Settings<T>,
  plan: Schedule,
  watching: boolean,
  name: string | undefined,
  stopped: AbortSignal,
): Driver<T> {
  const timeout = requestTimeout > 0 ? requestTimeout : maxWait;
  const start = now();
  const [sleep, wake] = alarm();
  const pause = pauses(whenHidden === "continue", stopped, adjust);
  const send = channel(name, stopped, receive);
  const stand = name && send ? election(name, elected) : undefined;

  let leads = !send;
  let heard: Outcome<T> | undefined;
  let behind = watching || !!send; // this tab wants the present state, with no hold
  let failure: unknown; // of the last attempt
  let refused = false;
  let admitted = false; // by the throttle
  let due = 0;
  let slack = 0; // how much jitter took off this tab's own back-off, and perhaps not off the leader's
  let earliest = 0; // what a return from a pause must still wait for
  let end = deadline > 0 ? start + deadline : Infinity;
  let paused = 0;
  let request: AbortController | undefined;
  let holding = false;

  /** Acts on any change of circumstance. */
  function adjust() {
    const idle = pause.isPaused() || stopped.aborted;
    if (idle) request?.abort();
    stand?.(!idle);
    wake();
  }

  function elected(won: boolean) {
    leads = won;
    wake();
  }

  function askAnew(ifLeading?: boolean) {
    if (ifLeading && !leads) return;
    behind = true;
    if (holding) request?.abort();
    wake();
  }

  function receive(message: Message<T>) {
    if (typeof message === "object") heard = unpack(message);
    else if (message === "anew") askAnew(true);
    else if (leads) due = 0;
    wake();
  }

  function adopt(position: Position): Outcome<T> | undefined {
    const outcome = heard;
    heard = undefined;
    if (!outcome) return;
    if (followsOn(outcome, position)) {
      if (!leads) behind = false;
      return outcome;
    }
    // A whole value that crossed with this tab's own may be the older, but the leader's next cannot be.
    if ("value" in outcome && !outcome.partial) send?.("anew");
    else behind = true;
  }

  async function sitOut(): Promise<undefined> {
    const since = now();
    await sleep(maxWait);
    paused += now() - since;
    due = earliest;
    behind = true;
    if (now() >= end) end = now() + timeout; // the job may have ended in time
  }

  async function queue({ join }: Throttle): Promise<undefined> {
    const waiting = sleep(end - now());
    const leave = join(() => {
      admitted = true;
      wake();
    }, refused);
    await waiting;
    leave();
  }

  async function poll({ version, seen }: Position, hold: number): Promise<Outcome<T> | undefined> {
    const began = Date.now();
    const since = now();
    request = new AbortController();
    holding = hold > 0;
    behind = admitted = false;
    const reading = await attempt(source, { version, hold, signal: request.signal }, timeout, end).catch(
      (error: unknown) => (pause.excuses() ? undefined : { error: error || new Error() }),
    );
    request.abort();
    if (reading && !reading.error) pause.answered();
    adjust();
    return reading && { ...reading, from: seen, began, hold, latency: now() - since };
  }

  onAbort(stopped, adjust);
  adjust();

  return {
    async next(position) {
      const adopted = adopt(position);
      if (adopted) return adopted;
      if (pause.isPaused()) return sitOut();
      if (now() >= end) throw new PollError("still-running", failure);

      const hold = plan.hold(now() - start);
      const silence = leads || behind ? 0 : max(hold, 0) + timeout + slack;
      const wait = min(due + silence, end) - now();
      if (wait > 0) return sleep(wait);
      if (throttle && !admitted) return queue(throttle);
      // After a failure a watcher is not held, or it would hear of the recovery only after a hold.
      return poll(position, leads && !behind && !(watching && failure) ? hold : min(hold, 0));
    },
    settle(outcome, record) {
      const { error, wait } = outcome;
      record.wait = wait ?? record.wait;
      // An ending is not sent: the next tab takes over at once, and finds it for itself.
      if (send && leads && wait === undefined && !(error instanceof PollError))
        send(pack(outcome, record.wait));
      refused = isRefusal(record);
      if (refused) throttle?.refuse(record.after);
      failure = error;
      paused = 0;
      due = now() + record.wait;
      slack = error && wait === undefined ? max(record.gap - record.wait, 0) : 0;
      earliest = min(due, now() + max(record.after, minGap));
    },
    clock: () => ({ elapsed: now() - start, paused }),
    refresh() {
      due = 0;
      behind = admitted = true;
      pause.retry();
      send?.("now");
      adjust();
    },
    askAnew,
  };
}
