import { onAbort } from "./browser.ts";
import type { Query, Reading, Source } from "./source.ts";
import { min, now, setTimer } from "./timer.ts";

/**
 * Calls a source once, and rejects if it does or is silent for too long. The `end` is a time as from
 * `now`. An attempt that the signal cuts short has no reading, since it says nothing of the source.
 * The caller aborts the signal afterwards in any case, which clears the timer.
 */
export function attempt<T>(
  source: Source<T>,
  { version, hold, signal }: Query,
  timeout: number,
  end: number,
): Promise<Reading<T> | undefined> {
  let timer: ReturnType<typeof setTimer> | undefined;
  let allowed = timeout;

  return new Promise((resolve, reject) => {
    function keepAlive() {
      clearTimeout(timer);
      if (!signal.aborted)
        timer = setTimer(() => reject(new Error("no answer in time")), min(allowed, end - now()));
    }
    keepAlive();
    onAbort(signal, () => {
      clearTimeout(timer);
      resolve(undefined);
    });
    source({
      version,
      signal,
      keepAlive,
      // Only a source that reads the hold can be holding, so only such a source is given time for it.
      get hold() {
        if (allowed < timeout + hold) {
          allowed += hold;
          keepAlive();
        }
        return hold;
      },
    }).then(resolve, reject);
  });
}
