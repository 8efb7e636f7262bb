export const { min, max } = Math;

/** A day. It keeps an absurd hint from ending all attempts for good, and a timer from overflowing. */
export const maxWait = 864e5;

export const now = (): number => performance.now();

/** A setTimeout that never fires early, as a fraction or an overflow would make it. */
export function setTimer(callback: () => void, delay: number): ReturnType<typeof setTimeout> {
  return setTimeout(callback, min(Math.ceil(delay), maxWait));
}

/** Returns a sleep, and a way to cut it short. */
export function alarm(): [sleep: (time: number) => Promise<undefined>, wake: () => void] {
  let timer: ReturnType<typeof setTimer> | undefined;
  let resume: ((nothing: undefined) => void) | undefined;

  function wake() {
    clearTimeout(timer);
    resume?.(undefined);
  }

  const sleep = (time: number) =>
    new Promise<undefined>((resolve) => {
      resume = resolve;
      timer = setTimer(wake, time);
    });
  return [sleep, wake];
}
